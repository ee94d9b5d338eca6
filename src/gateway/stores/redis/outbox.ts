import type { OutboxMessage, OutboxStore } from '../store.js'
import { ignore, type Connection } from './connection.js'

const POLL_MS = 250
const STEP = 100

/** A gateway keeps renewing its claim on the messages that it is sending. Any other takes the rest. */
export class RedisOutbox implements OutboxStore {
  readonly #connection: Connection
  readonly #claims: string
  readonly #claimed = new Set<string>()
  /** Messages that this gateway has released, each with the time at which it is given up. */
  readonly #released = new Map<string, number>()
  #take?: (message: OutboxMessage) => void
  #polls?: NodeJS.Timeout
  #renewAt = 0

  constructor(connection: Connection) {
    this.#connection = connection
    this.#claims = `${connection.prefix}outbox:claims`
  }

  async work(take: (message: OutboxMessage) => void): Promise<void> {
    this.#take = take
    this.#polls = setInterval(() => void this.#poll().catch(ignore), POLL_MS)
    await this.#poll().catch(ignore)
  }

  /** Passes on a message that Redis has just stored, or handed over, under this gateway's claim. */
  claimed(message: OutboxMessage): void {
    if (!this.#take) return this.#claimUntil(0, [message.key])
    this.#claimed.add(message.key)
    this.#take(message)
  }

  remove({ key }: OutboxMessage): void {
    this.#claimed.delete(key)
    this.#connection.script('removeMessage', key).catch(ignore)
  }

  release({ key, until }: OutboxMessage): void {
    this.#claimed.delete(key)
    this.#released.set(key, until)
    this.#claimUntil(0, [key])
  }

  /** Lets another gateway take the messages at once. */
  async close(): Promise<void> {
    clearInterval(this.#polls)
    this.#take = undefined
    this.#claimUntil(0, [...this.#claimed])
    // Its answer comes behind those to the last changes.
    await this.#connection.use((redis) => redis.zcard(this.#claims)).catch(ignore)
  }

  async #poll(): Promise<void> {
    const now = Date.now()
    const { takeoverMs } = this.#connection
    if (now >= this.#renewAt) {
      this.#renewAt = now + takeoverMs / 3
      this.#claimUntil(now + takeoverMs, [...this.#claimed])
    }
    for (const [key, until] of this.#released) if (until <= now) this.#released.delete(key)
    const unclaimed = await this.#connection.use((redis) =>
      redis.zrangebyscore(this.#claims, '-inf', now, 'LIMIT', 0, STEP + this.#released.size),
    )
    const keys = unclaimed.filter((key) => !this.#released.has(key))
    if (keys.length === 0 || !this.#take) return
    for (const text of await this.#connection.script<string[]>('claimMessages', now, ...keys)) {
      const message = JSON.parse(text) as OutboxMessage
      if (!this.#claimed.has(message.key)) this.claimed(message)
    }
  }

  #claimUntil(time: number, keys: string[]): void {
    for (let from = 0; from < keys.length; from += STEP) {
      const scored = keys.slice(from, from + STEP).flatMap((key) => [time, key])
      this.#connection.use((redis) => redis.zadd(this.#claims, 'XX', ...scored)).catch(ignore)
    }
  }
}
