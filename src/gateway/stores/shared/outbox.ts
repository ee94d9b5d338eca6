import type { OutboxMessage, OutboxStore } from '../store.js'
import { isWebhook, type WebhookStore } from '../webhook-store.js'
import { ignore, type SharedConnection } from './connection.js'

const POLL_MS = 250
const STEP = 100

/** A gateway keeps renewing its claim on the messages that it is sending. Any other takes the rest. */
export abstract class SharedOutbox implements OutboxStore {
  readonly #takeoverMs: number
  readonly #webhooks: WebhookStore
  readonly #claimed = new Set<string>()
  /** Messages that this gateway has released, each with the time at which it is given up. */
  readonly #released = new Map<string, number>()
  #take?: (message: OutboxMessage) => void
  #polls?: NodeJS.Timeout
  #renewAt = 0
  #lastChange?: Promise<unknown>

  constructor({ takeoverMs }: SharedConnection, webhooks: WebhookStore) {
    this.#webhooks = webhooks
    this.#takeoverMs = takeoverMs
  }

  /** The keys of some messages that no gateway has claimed. */
  protected abstract unclaimed(limit: number): Promise<string[]>
  /** Claims those of these that are still unclaimed, and gives them as JSON. */
  protected abstract takeOver(keys: string[]): Promise<string[]>
  /** These two take effect in the order of their calls. */
  protected abstract claimFor(ms: number, keys: string[]): Promise<unknown>
  protected abstract erase(key: string): Promise<unknown>

  async work(take: (message: OutboxMessage) => void): Promise<void> {
    this.#take = take
    this.#polls = setInterval(() => void this.#poll().catch(ignore), POLL_MS)
    await this.#poll().catch(ignore)
  }

  /** Passes on a message that the store has just stored, or handed over, under this gateway's claim. */
  claimed(message: OutboxMessage): void {
    if (isWebhook(message)) return this.#webhooks.onStored?.(message.body.receiver)
    if (!this.#take) return this.#claim(0, [message.key])
    this.#claimed.add(message.key)
    this.#take(message)
  }

  remove({ key }: OutboxMessage): void {
    this.#claimed.delete(key)
    this.#lastChange = this.erase(key).catch(ignore)
  }

  release({ key, until }: OutboxMessage): void {
    this.#claimed.delete(key)
    this.#released.set(key, until)
    this.#claim(0, [key])
  }

  /** Lets another gateway take the messages at once. */
  async close(): Promise<void> {
    clearInterval(this.#polls)
    this.#take = undefined
    this.#claim(0, [...this.#claimed])
    await this.#lastChange
  }

  async #poll(): Promise<void> {
    const now = Date.now()
    if (now >= this.#renewAt) {
      this.#renewAt = now + this.#takeoverMs / 3
      this.#claim(this.#takeoverMs, [...this.#claimed])
    }
    for (const [key, until] of this.#released) if (until <= now) this.#released.delete(key)
    const unclaimed = await this.unclaimed(STEP + this.#released.size)
    const keys = unclaimed.filter((key) => !this.#released.has(key))
    if (keys.length === 0 || !this.#take) return
    for (const text of await this.takeOver(keys)) {
      const message = JSON.parse(text) as OutboxMessage
      if (!this.#claimed.has(message.key)) this.claimed(message)
    }
  }

  #claim(ms: number, keys: string[]): void {
    for (let from = 0; from < keys.length; from += STEP) {
      this.#lastChange = this.claimFor(ms, keys.slice(from, from + STEP)).catch(ignore)
    }
  }
}
