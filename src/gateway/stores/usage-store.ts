/** What the gateway needs of a store for usage. These shapes are part of the store's format. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { RunHeader, Spent } from '../runs/run.js'

/** What one run has used. It outlasts the run, whether that is swept or deleted. */
export interface UsageRecord extends Pick<
  RunHeader,
  'id' | 'created_at' | 'tenant' | 'visible_to'
> {
  /** Absent once the user is erased. */
  user?: string
  spent: Spent[]
}

export interface UsageFilter {
  user?: string
  visible_to?: string
  /** By the run's `created_at`: from `since`, and before `until`. */
  since: number
  until: number
}

/** A run's record is written by each commit that changes its `state.spent`, in the same atomic step. */
export interface UsageStore {
  /** The records that fit, each once, in pages too small to stall anything. Uses an index. */
  records(filter: UsageFilter): AsyncIterable<UsageRecord[]>
  /** Takes the user's name out of their records, and leaves no trace of it. The rest stays. */
  anonymize(user: string): Promise<void>
}

export const usageRecordOf = (
  { id, created_at, user, tenant, visible_to }: RunHeader,
  spent: Spent[],
): UsageRecord => ({ id, created_at, user, tenant, visible_to, spent })

/** How many records one step reads or changes. */
export const USAGE_PAGE = 500

/** Records are in the order of their time, and then of their id. */
export type UsagePlace = [created_at: number, id: string]

/** `find` gives the next `USAGE_PAGE` records after a place. Given a user, it may ignore the scope. */
export async function* pagesOfUsage(
  { since, visible_to }: UsageFilter,
  find: (after: UsagePlace) => UsageRecord[] | Promise<UsageRecord[]>,
): AsyncIterable<UsageRecord[]> {
  for (let after: UsagePlace = [since, '']; ; await nextTurn()) {
    const page = await find(after)
    yield page.filter((record) => visible_to === undefined || record.visible_to === visible_to)
    const last = page[USAGE_PAGE - 1]
    if (!last) return
    after = [last.created_at, last.id]
  }
}
