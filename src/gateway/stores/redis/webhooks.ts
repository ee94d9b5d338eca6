import type { RunKey } from '../../runs/run.js'
import type { OutboxMessage } from '../store.js'
import {
  fromWebhookRow,
  isWebhook,
  webhookKeyPrefixOf,
  webhooksOfWrite,
  type Settled,
  type TakenWebhook,
  type WebhookStore,
} from '../webhook-store.js'
import type { Connection } from './connection.js'

/** As JSON, which keeps lone surrogates distinct. */
const nameOf = (user: string): string => JSON.stringify(user)

/** What a script needs to add the webhooks among these messages, if there are any. */
export function webhookFacts(outbox: readonly OutboxMessage[]): object | undefined {
  if (!outbox.some(isWebhook)) return undefined
  const { rows, response } = webhooksOfWrite(outbox)
  return { rows: rows.map((row) => ({ ...row, user: nameOf(row.user) })), response }
}

export class RedisWebhooks implements WebhookStore {
  onStored?: (receiver: string) => void
  readonly #connection: Connection

  constructor(connection: Connection) {
    this.#connection = connection
  }

  async take(receiver: string, now: number, limit: number, bytes: number): Promise<TakenWebhook[]> {
    type Row = [tries: string, message: string, response: string | null]
    const rows = await this.#connection.script<Row[]>('takeWebhooks', receiver, now, limit, bytes)
    return rows.map(([tries, ...row]) => ({
      message: fromWebhookRow(...row),
      tries: Number(tries),
    }))
  }

  async renew(keys: readonly string[], now: number): Promise<void> {
    await this.#connection.script('renewWebhooks', now, ...keys)
  }

  async settle(settled: readonly Settled[]): Promise<void> {
    await this.#connection.script('settleWebhooks', JSON.stringify(settled))
  }

  count(receiver: string): Promise<number> {
    const due = `${this.#connection.prefix}webhooks:due:${receiver}`
    return this.#connection.use((redis) => redis.zcard(due))
  }

  expire(now: number): Promise<string[]> {
    return this.#connection.script('expireWebhooks', now)
  }

  async eraseResponses(user: string, runs: readonly RunKey[]): Promise<void> {
    await this.#connection.script(
      'eraseWebhookResponses',
      nameOf(user),
      ...runs.map(webhookKeyPrefixOf),
    )
  }

  async eraseUser(user: string): Promise<void> {
    while ((await this.#connection.script<number>('eraseUserWebhooks', nameOf(user))) > 0);
  }
}
