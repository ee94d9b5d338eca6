/** The SQL that reads and anonymizes usage. A batch writes it. */
import type { Spent } from '../../runs/run.js'
import { USAGE_PAGE, type UsageFilter, type UsagePlace, type UsageRecord } from '../usage-store.js'
import { indexed } from './listing.js'
import type { Statements } from './statements.js'

type RawRecord = [number, string, string | null, string | null, string | null, string]

const parsed = (json: string | null): string | undefined =>
  json === null ? undefined : (JSON.parse(json) as string)

export class UsageTable {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  page(filter: UsageFilter, after: UsagePlace): UsageRecord[] {
    const by = (['user', 'visible_to'] as const).find((name) => filter[name] !== undefined)
    const access = by ? `INDEXED BY usage_by_${by} WHERE ${by} = ? AND` : 'WHERE'
    const rows = this.#sql.all<RawRecord>(
      `SELECT created_at, id, user, tenant, visible_to, spent FROM usage ${access} (created_at, id) > (?, ?)
        AND created_at < ? ORDER BY created_at, id LIMIT ${USAGE_PAGE}`,
      [...(by ? [indexed(filter[by])] : []), ...after, filter.until],
    )
    return rows.map(([created_at, id, user, tenant, visible_to, spent]) => ({
      id,
      created_at,
      user: parsed(user),
      tenant: parsed(tenant),
      visible_to: parsed(visible_to),
      spent: JSON.parse(spent) as Spent[],
    }))
  }

  /** Takes the user out of a page of records. Returns false once none is left. */
  anonymize(user: string): boolean {
    const theirs = 'SELECT created_at, id FROM usage INDEXED BY usage_by_user WHERE user = ?'
    const values = [indexed(user)]
    this.#sql.run(
      `UPDATE usage SET user = NULL WHERE (created_at, id) IN (${theirs} LIMIT ${USAGE_PAGE})`,
      values,
    )
    return this.#sql.first(`${theirs} LIMIT 1`, values) !== undefined
  }
}
