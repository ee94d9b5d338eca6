/** Delivers what commits have promised. It knows nothing of what a message means. */
import { messageOf } from '../../protocol/failures.js'
import { GRACE_MS } from '../../protocol/limits.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { Log } from '../log.js'
import { retry } from '../retry.js'
import type { OutboxMessage, OutboxStore } from '../stores/store.js'

/**
 * Tries once to deliver a message. Resolving means that it needs no further try, and rejecting that
 * it does. `signal` aborts when its time is up or the gateway stops.
 */
export type Deliver = (body: JsonObject, signal: AbortSignal) => Promise<void>

/** Thrown by a `Deliver` when no later try could work. */
export class Undeliverable extends Error {}

/** Thrown by a `Deliver` when only another gateway could deliver the message. */
export class NotHere extends Error {}

export class Outbox {
  readonly #store: OutboxStore
  readonly #deliverers: Readonly<Record<string, Deliver>>
  readonly #log: Log
  readonly #sending = new Map<string, { firstTry: Promise<unknown>; stop: AbortController }>()
  #stopped = false

  /** `deliverers` has one for each kind of message. */
  constructor(store: OutboxStore, deliverers: Record<string, Deliver>, log: Log) {
    this.#store = store
    this.#deliverers = deliverers
    this.#log = log
  }

  start(): Promise<void> {
    return this.#store.work((message) => void this.send(message))
  }

  /** Resolves when each message in hand has been tried once. */
  tried(): Promise<unknown> {
    return Promise.allSettled([...this.#sending.values()].map(({ firstTry }) => firstTry))
  }

  /** What is not yet delivered stays in the store, for the next gateway. */
  stop(): void {
    this.#stopped = true
    for (const { stop } of this.#sending.values()) stop.abort()
  }

  /** Keeps trying until the message's `until`, and then gives it up in the log. Never rejects. */
  async send(message: OutboxMessage): Promise<void> {
    const { key, kind, body, until } = message
    if (this.#stopped || this.#sending.has(key)) return
    const stop = new AbortController()
    // A message whose time ran out while no gateway was up still gets one whole try.
    const timer = setTimeout(() => stop.abort(), Math.max(until - Date.now(), GRACE_MS)).unref()
    const deliver = async (): Promise<void> => this.#deliverers[kind]!(body, stop.signal)
    let firstTry: Promise<void> | undefined = deliver()
    this.#sending.set(key, { firstTry, stop })
    const nextTry = (): Promise<void> => {
      const attempt = firstTry ?? deliver()
      firstTry = undefined
      return attempt
    }
    const hasTime = (): boolean => !stop.signal.aborted && Date.now() < until
    try {
      await retry(nextTry, {
        shouldRetry: ({ error }) =>
          hasTime() && !(error instanceof Undeliverable || error instanceof NotHere),
      })
      this.#store.remove(message)
    } catch (error) {
      if (this.#stopped) return
      if (error instanceof NotHere && hasTime()) return this.#store.release(message)
      const about = { paperclip_id: body.id, edge: body.edge, cause: messageOf(error) }
      this.#log.error(about, `${kind} given up`)
      this.#store.remove(message)
    } finally {
      clearTimeout(timer)
      this.#sending.delete(key)
    }
  }
}
