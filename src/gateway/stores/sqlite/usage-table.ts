/** The SQL that reads and anonymizes usage. A batch writes it. */
import type { Spent } from '../../runs/run.js'
import { USAGE_PAGE, type UsageFilter, type UsageRecord } from '../usage-store.js'
import { indexed } from './listing.js'
import type { Statements } from './statements.js'

type RawRecord = [number, string, string | null, string | null, string]

const parsed = (json: string | null): string | undefined =>
  json === null ? undefined : (JSON.parse(json) as string)

export class UsageTable {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  /** The next page of the records that fit, in the order of time and then of id. */
  page(filter: UsageFilter, after?: UsageRecord): UsageRecord[] {
    const given = (['user', 'visible_to'] as const).filter((name) => filter[name] !== undefined)
    const rows = this.#sql.all<RawRecord>(
      `SELECT created_at, id, user, visible_to, spent FROM usage ${given[0] ? `INDEXED BY usage_by_${given[0]}` : ''}
        WHERE ${given.map((name) => `${name} = ? AND `).join('')} (created_at, id) > (?, ?) AND created_at < ?
        ORDER BY created_at, id LIMIT ${USAGE_PAGE}`,
      [
        ...given.map((name) => indexed(filter[name])),
        after?.created_at ?? filter.since,
        after?.id ?? '',
        filter.until,
      ],
    )
    return rows.map(([created_at, id, user, visible_to, spent]) => ({
      id,
      created_at,
      user: parsed(user),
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
