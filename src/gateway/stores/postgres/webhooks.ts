import type { RunKey } from '../../runs/run.js'
import {
  fromWebhookRow,
  parseWebhookKey,
  webhookKeyPrefixOf,
  type Settled,
  type TakenWebhook,
  type WebhookStore,
} from '../webhook-store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { keyOf } from './rows.js'

/** A webhook's key, and the name of its receiver, are their own keys. */
export const webhookColumns = <Row extends { key: string; user: string }>({
  key,
  user,
  ...rest
}: Row) => ({
  name: key,
  user_id: keyOf(user),
  run: webhookKeyPrefixOf(parseWebhookKey(key)),
  ...rest,
})

export class PostgresWebhooks implements WebhookStore {
  onStored?: (receiver: string) => void
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(connection: Connection, commits: Commits) {
    this.#connection = connection
    this.#commits = commits
  }

  async take(receiver: string, now: number, limit: number, bytes: number): Promise<TakenWebhook[]> {
    type Row = [tries: number, message: string, response: string | null]
    const rows = await this.#commits.change<Row[]>('take_webhooks', { receiver, now, limit, bytes })
    return rows.map(([tries, ...row]) => ({ message: fromWebhookRow(...row), tries }))
  }

  async renew(keys: readonly string[], now: number): Promise<void> {
    await this.#commits.change('renew_webhooks', { keys, now })
  }

  async settle(settled: readonly Settled[]): Promise<void> {
    await this.#commits.change('settle_webhooks', settled)
  }

  async count(receiver: string): Promise<number> {
    const [row] = await this.#connection.query<{ count: number }>(
      `SELECT count(*) FROM ${this.#connection.schema}.webhooks WHERE receiver = $1`,
      [receiver],
    )
    return row!.count
  }

  expire(now: number): Promise<string[]> {
    return this.#commits.change('expire_webhooks', { now })
  }

  async eraseResponses(user: string, runs: readonly RunKey[]): Promise<void> {
    const args = { user: keyOf(user), runs: runs.map(webhookKeyPrefixOf) }
    await this.#commits.change('erase_webhook_responses', args)
  }

  async eraseUser(user: string): Promise<void> {
    while (await this.#commits.change<boolean>('erase_user_webhooks', { user: keyOf(user) }));
  }
}
