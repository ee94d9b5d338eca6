import { SharedOutbox } from '../shared/outbox.js'
import type { OutboxMessage } from '../store.js'
import type { WebhookStore } from '../webhook-store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { keyOf } from './rows.js'

/** Claims go by the server's clock. */
export class PostgresOutbox extends SharedOutbox {
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(connection: Connection, commits: Commits, webhooks: WebhookStore) {
    super(connection, webhooks)
    this.#connection = connection
    this.#commits = commits
  }

  protected async unclaimed(limit: number): Promise<string[]> {
    const rows = await this.#connection.query<{ message: string }>(
      `SELECT message FROM ${this.#connection.schema}.outbox
      WHERE claimed_until <= now() ORDER BY claimed_until LIMIT $1`,
      [limit],
    )
    return rows.map(({ message }) => (JSON.parse(message) as OutboxMessage).key)
  }

  protected takeOver(keys: string[]): Promise<string[]> {
    const args = { names: keys.map(keyOf), ms: this.#connection.takeoverMs }
    return this.#commits.change('take_messages', args)
  }

  protected claimFor(ms: number, keys: string[]): Promise<unknown> {
    return this.#commits.change('claim_messages', { names: keys.map(keyOf), ms })
  }

  protected erase(key: string): Promise<unknown> {
    return this.#commits.change('remove_message', { name: keyOf(key) })
  }
}
