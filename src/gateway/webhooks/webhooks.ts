/** The configured receivers: which of them an event is for, a sender for each, and how each fares. */
import type { Log } from '../log.js'
import type { Store } from '../stores/store.js'
import { parseWebhookKey, WEBHOOKS_A_STEP } from '../stores/webhook-store.js'
import { within } from '../within.js'
import { aboutWebhook, WebhookSender } from './sender.js'
import type { WebhookEvent, WebhookSettings } from './settings.js'

const TICK_MS = 500
/** How long a stopping gateway waits for the store to take back what was in flight. */
const HAND_BACK_MS = 1_000

interface LastFailure {
  at: string
  cause: string
}

export interface ReceiverStatus {
  name: string
  pending: number
  last_failure: LastFailure | null
}

type WebhookOutcome = 'delivered' | 'failed' | 'given_up'

const failureKey = (receiver: string): string => `webhook-failure:${receiver}`

export class Webhooks {
  /** Set by the metrics. */
  onOutcome?: (receiver: string, outcome: WebhookOutcome) => void
  readonly #store: Pick<Store, 'webhooks' | 'values'>
  readonly #log: Log
  readonly #senders = new Map<string, WebhookSender>()
  /** Stored at the next tick, so that every gateway reports them. */
  readonly #newFailures = new Map<string, LastFailure>()
  #receivers = new Map<string, WebhookSettings>()
  #ticks?: NodeJS.Timeout

  constructor(store: Pick<Store, 'webhooks' | 'values'>, log: Log) {
    this.#store = store
    this.#log = log
    store.webhooks.onStored = (receiver) => this.#senders.get(receiver)?.wake()
  }

  /** What is pending for a receiver that has gone stays in the store, for another gateway or its return. */
  configure(receivers: Record<string, WebhookSettings>): void {
    this.#receivers = new Map(Object.entries(receivers))
    if (this.#ticks) this.#matchSenders()
  }

  start(): void {
    this.#ticks = setInterval(() => this.#tick(), TICK_MS).unref()
    this.#matchSenders()
  }

  async stop(): Promise<void> {
    clearInterval(this.#ticks)
    this.#ticks = undefined
    const stopped = [...this.#senders.values()].map((sender) => sender.stop())
    this.#senders.clear()
    await within(HAND_BACK_MS, Promise.all([...stopped, this.#storeFailures()]))
  }

  /** The names of those that want this event, if any do. */
  receiversOf(agentId: string, event: WebhookEvent): string[] | undefined {
    let names: string[] | undefined
    for (const [name, { events, agents }] of this.#receivers) {
      if (events.includes(event) && (agents?.includes(agentId) ?? true)) (names ??= []).push(name)
    }
    return names
  }

  status(): Promise<ReceiverStatus[]> {
    const { webhooks, values } = this.#store
    return Promise.all(
      [...this.#receivers.keys()].map(async (name) => {
        const fresh = this.#newFailures.get(name)
        const [pending, stored] = await Promise.all([
          webhooks.count(name),
          values.get(failureKey(name)),
        ])
        const last_failure = fresh ?? (JSON.parse(stored ?? 'null') as LastFailure | null)
        return { name, pending, last_failure }
      }),
    )
  }

  /** Gives up the webhooks whose time has run out, those of receivers that have gone included. */
  async sweep(now: number): Promise<void> {
    for (let more = true; more;) {
      const keys = await this.#store.webhooks.expire(now)
      for (const key of keys) {
        this.#log.error(aboutWebhook(key), 'webhook given up')
        this.onOutcome?.(parseWebhookKey(key).receiver, 'given_up')
      }
      more = keys.length === WEBHOOKS_A_STEP
    }
  }

  #matchSenders(): void {
    for (const [name, sender] of this.#senders) {
      if (this.#receivers.has(name)) continue
      this.#senders.delete(name)
      void sender.stop()
    }
    const parts = { store: this.#store.webhooks, log: this.#log, onTry: this.#onTry }
    for (const [name, settings] of this.#receivers) {
      const sender = this.#senders.get(name) ?? new WebhookSender(name, settings, parts)
      this.#senders.set(name, sender)
      sender.configure(settings)
      sender.wake()
    }
  }

  readonly #onTry = (receiver: string, cause?: string): void => {
    this.onOutcome?.(receiver, cause === undefined ? 'delivered' : 'failed')
    if (cause !== undefined)
      this.#newFailures.set(receiver, { at: new Date().toISOString(), cause })
  }

  #tick(): void {
    for (const sender of this.#senders.values()) sender.tick()
    if (this.#newFailures.size > 0) void this.#storeFailures()
  }

  #storeFailures(): Promise<unknown> {
    return Promise.allSettled(
      [...this.#newFailures].map(async ([name, failure]) => {
        await this.#store.values.set(failureKey(name), JSON.stringify(failure), 'replace')
        if (this.#newFailures.get(name) === failure) this.#newFailures.delete(name)
      }),
    )
  }
}
