import {
  pagesOfUsage,
  type UsageFilter,
  type UsageRecord,
  type UsageStore,
} from '../usage-store.js'
import type { Connection } from './connection.js'
import { sortable, type Indexes } from './indexes.js'

/** What the script that writes a run needs to write its record. */
export function usageFacts(indexes: Indexes, { user, ...rest }: UsageRecord): unknown[] {
  const { id, created_at, visible_to } = rest
  const filters = [{}, { user }, ...(visible_to === undefined ? [] : [{ visible_to }])]
  const keys = filters.map((filter) => indexes.usage(filter))
  return [sortable(created_at) + id, JSON.stringify(user), JSON.stringify(rest), keys]
}

export function toRecord(text: string): UsageRecord {
  const [user, rest] = text.split('\n')
  const record = JSON.parse(rest!) as UsageRecord
  if (user) record.user = JSON.parse(user) as string
  return record
}

export class RedisUsage implements UsageStore {
  readonly #connection: Connection
  readonly #indexes: Indexes

  constructor(connection: Connection, indexes: Indexes) {
    this.#connection = connection
    this.#indexes = indexes
  }

  records(filter: UsageFilter): AsyncIterable<UsageRecord[]> {
    return pagesOfUsage(filter, async ([created_at, id]) => {
      const range = [sortable(created_at) + id, sortable(filter.until)]
      const index = this.#indexes.usage(filter)
      return (await this.#connection.script<string[]>('usage', index, ...range)).map(toRecord)
    })
  }

  async anonymize(user: string): Promise<void> {
    while ((await this.#connection.script<number>('anonymize', this.#indexes.usage({ user }))) > 0);
  }
}
