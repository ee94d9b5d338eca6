/**
 * The part of the outbox that holds webhooks. A receiver may be away for a day, so these messages wait
 * in the store and not in a gateway, which takes a few at a time.
 */
import type { RunKey } from '../runs/run.js'

/** A claim that is not renewed for this long runs out, and another gateway takes the webhook. */
export const CLAIM_MS = 5_000
/** The most webhooks that one change removes. */
export const WEBHOOKS_A_STEP = 200

/** An outbox message that holds all that is sent, since it may outlast its run. */
export interface WebhookMessage {
  key: string
  until: number
  kind: 'webhook'
  body: {
    receiver: string
    user: string
    type: string
    timestamp: string
    /** The snapshot without its response, as JSON. */
    summary: string
    /** As JSON. It may be large, and is stored apart. */
    response?: string
  }
}

export interface TakenWebhook {
  message: WebhookMessage
  /** How many have failed. */
  tries: number
}

/** What became of a webhook that was taken. With no `again`, it is removed. */
export interface Settled {
  key: string
  again?: { due_at: number; tries: number }
}

export interface WebhookStore {
  /** Set by the sender, to hear of each webhook that this gateway commits, once it is durable. */
  onStored?: (receiver: string) => void
  /**
   * Claims up to `limit` of a receiver's webhooks that are due: those that were never taken, and then
   * the rest, the earliest first. It stops with the one whose response takes them to `bytes`.
   */
  take(receiver: string, now: number, limit: number, bytes: number): Promise<TakenWebhook[]>
  /** This and `settle` take effect in the order of their calls, and bring back nothing that is gone. */
  renew(keys: readonly string[], now: number): Promise<void>
  settle(settled: readonly Settled[]): Promise<void>
  count(receiver: string): Promise<number>
  /** Removes up to `WEBHOOKS_A_STEP` whose `until` is before `now`, and gives their keys. */
  expire(now: number): Promise<string[]>
  /** Takes the response out of the webhooks of these runs. */
  eraseResponses(user: string, runs: readonly RunKey[]): Promise<void>
  eraseUser(user: string): Promise<void>
}

export const isWebhook = (message: { kind: string }): message is WebhookMessage =>
  message.kind === 'webhook'

/** How the keys of a run's webhooks begin, before a colon. */
export const webhookKeyPrefixOf = ({ id, created_at }: RunKey): string => `${id}:${created_at}`

export const webhookKey = (run: RunKey, seq: number, receiver: string): string =>
  `${webhookKeyPrefixOf(run)}:${seq}:${receiver}`

export function parseWebhookKey(key: string): RunKey & { receiver: string } {
  const [id, created_at, , receiver] = key.split(':')
  return { id: id!, created_at: Number(created_at), receiver: receiver! }
}

const YEAR_MS = 365 * 24 * 60 * 60_000

/** A webhook as a store keeps it at first. Its `due_at` is far in the past, so it is sent before any retry. */
export function toWebhookRow({ body: { response, ...body }, ...rest }: WebhookMessage) {
  const { key, until } = rest
  const { receiver, user } = body
  const message = JSON.stringify({ ...rest, body })
  return { key, receiver, user, until, due_at: until - YEAR_MS, message, response }
}

export function fromWebhookRow(json: string, response?: string | null): WebhookMessage {
  const message = JSON.parse(json) as WebhookMessage
  if (response) message.body.response = response
  return message
}

/** The webhooks of one write. A run has one response, so that travels to the server once. */
export function webhooksOfWrite(outbox: readonly { kind: string }[]) {
  const rows = outbox.filter(isWebhook).map(toWebhookRow)
  return {
    rows: rows.map(({ response, ...row }) => ({ ...row, has_response: response !== undefined })),
    response: rows.find(({ response }) => response)?.response,
  }
}
