/** What the gateway needs of a store for usage. These shapes are part of the store's format. */
import type { RunHeader, Spent } from '../runs/run.js'

/** What one run has used. It outlasts the run, whether that is swept or deleted. */
export interface UsageRecord extends Pick<RunHeader, 'id' | 'created_at' | 'visible_to'> {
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
  /** Takes the user's name out of their records, and leaves no trace of it. The figures stay. */
  anonymize(user: string): Promise<void>
}

export const usageRecordOf = (
  { id, created_at, user, visible_to }: RunHeader,
  spent: Spent[],
): UsageRecord => ({ id, created_at, user, visible_to, spent })

/** How many records one step reads or changes. */
export const USAGE_PAGE = 500
