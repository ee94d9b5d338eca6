/** Runs are numbered as they are created, and a list's cursor is the last number that it showed. */
import { refusal } from '../../protocol/failures.js'
import type { Run } from '../runs/run.js'

export function numberBefore(cursor = String(Number.MAX_SAFE_INTEGER)): number {
  if (/^\d{1,16}$/.test(cursor)) return Number(cursor)
  throw refusal('invalid_request', 'cursor must be the next_cursor of an earlier page.')
}

/** `found` has more than `limit` runs if there is a further page. */
export function toPage(
  found: readonly (Run & { n: number })[],
  limit: number,
): { runs: Run[]; next_cursor: string | null } {
  const runs = found.slice(0, limit)
  return { runs, next_cursor: found.length > limit ? String(runs.at(-1)!.n) : null }
}
