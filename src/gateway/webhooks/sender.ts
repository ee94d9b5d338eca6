/** Sends one receiver's webhooks. It has its own connections, and holds only what is in flight. */
import type { Log } from '../log.js'
import { OutgoingHttp } from '../outgoing-http/index.js'
import {
  parseWebhookKey,
  type Settled,
  type TakenWebhook,
  type WebhookStore,
} from '../stores/webhook-store.js'
import { Pace, retryDelay } from './pace.js'
import { postWebhook, webhookIdOf } from './request.js'
import type { WebhookSettings } from './settings.js'

/** No further request begins while those in flight have responses of this size. */
const MAX_BYTES_IN_FLIGHT = 4 * 1024 * 1024

interface SenderParts {
  store: WebhookStore
  log: Log
  /** Hears of each try, and of the cause if it failed. */
  onTry(receiver: string, cause?: string): void
}

export class WebhookSender {
  readonly #name: string
  readonly #parts: SenderParts
  readonly #http = new OutgoingHttp()
  readonly #pace = new Pace()
  readonly #inFlight = new Map<string, { stop: AbortController; done: Promise<void> }>()
  /** What the store has yet to be told. */
  readonly #settled: Settled[] = []
  #settings: WebhookSettings
  #bytes = 0
  #working?: Promise<void>
  #wanted = false
  #stopped = false

  constructor(name: string, settings: WebhookSettings, parts: SenderParts) {
    this.#name = name
    this.#settings = settings
    this.#parts = parts
  }

  /** A new address or secret may fix the failures, so it is tried at once. */
  configure(settings: WebhookSettings): void {
    const { url, secret } = this.#settings
    if (url !== settings.url || secret !== settings.secret) this.#pace.reset()
    this.#settings = settings
  }

  /** Renews the claims, and looks for what has fallen due or been left by another gateway. */
  tick(): void {
    const keys = [...this.#inFlight.keys()]
    if (keys.length > 0) this.#parts.store.renew(keys, Date.now()).catch(() => {})
    this.wake()
  }

  wake(): void {
    this.#wanted = true
    this.#working ??= this.#work()
  }

  /** Breaks off the requests in flight, and resolves once the store has them back. */
  async stop(): Promise<void> {
    this.#stopped = true
    for (const { stop } of this.#inFlight.values()) stop.abort()
    void this.#http.close().catch(() => {})
    await this.#working
    await Promise.all([...this.#inFlight.values()].map(({ done }) => done))
    await this.#working
  }

  async #work(): Promise<void> {
    while (this.#wanted) {
      this.#wanted = false
      // The store logs its own failures, and the next tick tries again.
      await this.#exchange().catch(() => {})
    }
    this.#working = undefined
  }

  /** Tells the store what has happened, and takes as much as there is room for. */
  async #exchange(): Promise<void> {
    const { store } = this.#parts
    const settled = [...this.#settled]
    if (settled.length > 0) await store.settle(settled)
    this.#settled.splice(0, settled.length)

    const room = this.#pace.width(Date.now()) - this.#inFlight.size
    const bytes = MAX_BYTES_IN_FLIGHT - this.#bytes
    if (this.#stopped || room <= 0 || bytes <= 0) return
    for (const taken of await store.take(this.#name, Date.now(), room, bytes)) {
      const { key } = taken.message
      // After a stall its claim may run out, and the store gives it again while it is in flight.
      if (this.#inFlight.has(key)) continue
      const stop = new AbortController()
      this.#inFlight.set(key, { stop, done: this.#send(taken, stop) })
    }
  }

  async #send({ message, tries }: TakenWebhook, stop: AbortController): Promise<void> {
    const { key, body } = message
    const bytes = body.response?.length ?? 0
    this.#bytes += bytes
    const failed = await postWebhook(this.#http, this.#settings, message, stop)
    this.#bytes -= bytes
    this.#inFlight.delete(key)

    const now = Date.now()
    if (!failed) {
      this.#pace.reset()
      this.#settled.push({ key })
      this.#parts.onTry(this.#name)
    } else if (this.#stopped) {
      this.#settled.push({ key, again: { due_at: now, tries } })
    } else {
      const { cause, retry_after_ms } = failed
      this.#pace.failed(key, now, retry_after_ms)
      const due_at = now + retryDelay(++tries, Math.random())
      this.#settled.push({ key, again: { due_at, tries } })
      this.#parts.log.warn({ ...aboutWebhook(key), tries, cause }, 'webhook failed')
      this.#parts.onTry(this.#name, cause)
    }
    this.wake()
  }
}

/** How the log names a webhook. */
export function aboutWebhook(key: string): object {
  const { id, receiver } = parseWebhookKey(key)
  return { webhook: receiver, webhook_id: webhookIdOf(key), paperclip_id: id }
}
