import {
  pagesOfUsage,
  USAGE_PAGE,
  type UsageFilter,
  type UsageRecord,
  type UsageStore,
} from '../usage-store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { keyOf, optionalKeyOf } from './rows.js'

/** The columns of `usage_records`. */
export const usageColumns = ({ user, ...rest }: UsageRecord) => ({
  created_at: rest.created_at,
  id: keyOf(rest.id),
  user_id: optionalKeyOf(user),
  visible_to: optionalKeyOf(rest.visible_to),
  owner: JSON.stringify(user),
  record: JSON.stringify(rest),
})

type UsageRow = { owner: string | null; record: string }

export function toUsageRecord({ owner, record }: UsageRow): UsageRecord {
  const parsed = JSON.parse(record) as UsageRecord
  if (owner) parsed.user = JSON.parse(owner) as string
  return parsed
}

export class PostgresUsage implements UsageStore {
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(connection: Connection, commits: Commits) {
    this.#connection = connection
    this.#commits = commits
  }

  records(filter: UsageFilter): AsyncIterable<UsageRecord[]> {
    const name = filter.user ?? filter.visible_to
    const column = filter.user === undefined ? 'visible_to' : 'user_id'
    const text = `SELECT owner, record FROM ${this.#connection.schema}.usage_records
      WHERE (created_at, id) > ($1, $2) AND created_at < $3 ${name === undefined ? '' : `AND ${column} = $4`}
      ORDER BY created_at, id LIMIT ${USAGE_PAGE}`
    return pagesOfUsage(filter, async (after) => {
      const values = [...after, filter.until, ...(name === undefined ? [] : [keyOf(name)])]
      return (await this.#connection.query<UsageRow>(text, values)).map(toUsageRecord)
    })
  }

  async anonymize(user: string): Promise<void> {
    while (await this.#commits.change<boolean>('anonymize_usage', { user_id: keyOf(user) }));
  }
}
