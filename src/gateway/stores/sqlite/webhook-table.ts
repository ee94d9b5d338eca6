/** The SQL that reads, postpones and erases webhooks. A batch adds them. */
import type { RunKey } from '../../runs/run.js'
import {
  fromWebhookRow,
  webhookKeyPrefixOf,
  WEBHOOKS_A_STEP,
  type Settled,
  type TakenWebhook,
} from '../webhook-store.js'
import { indexed } from './listing.js'
import type { Statements, Value } from './statements.js'

export class WebhookTable {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  due(receiver: string, now: number, limit: number): string[] {
    return this.#keys('receiver = ? AND due_at <= ? ORDER BY due_at', [receiver, now], limit)
  }

  get(key: string): TakenWebhook {
    const [tries, message, response] = this.#sql.first<[number, string, string | null]>(
      'SELECT tries, message, response FROM webhooks WHERE key = ?',
      [key],
    )!
    return { message: fromWebhookRow(message, response), tries }
  }

  count(receiver: string): number {
    const query = 'SELECT count(*) FROM webhooks WHERE receiver = ?'
    return this.#sql.first<[number]>(query, [receiver])![0]
  }

  expired(now: number): string[] {
    return this.#keys('until < ?', [now])
  }

  ofUser(user: string): string[] {
    return this.#keys('user = ?', [indexed(user)])
  }

  settle({ key, again }: Settled): void {
    if (!again) return this.#sql.run('DELETE FROM webhooks WHERE key = ?', [key])
    const values = [again.due_at, again.tries, key]
    this.#sql.run('UPDATE webhooks SET due_at = ?, tries = ? WHERE key = ?', values)
  }

  eraseResponses(run: RunKey): void {
    this.#sql.run("UPDATE webhooks SET response = NULL WHERE key > ?1 || ':' AND key < ?1 || ';'", [
      webhookKeyPrefixOf(run),
    ])
  }

  #keys(where: string, values: Value[], limit = WEBHOOKS_A_STEP): string[] {
    const query = `SELECT key FROM webhooks WHERE ${where} LIMIT ?`
    return this.#sql.all<[string]>(query, [...values, limit]).map(([key]) => key)
  }
}
