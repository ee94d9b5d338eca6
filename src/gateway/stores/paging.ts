/** Runs are numbered as they are created, and a list's cursor is the last number that it showed. */
import { badCursor } from '../runs/bad-cursor.js'
import type { Run } from '../runs/run.js'
import type { RunFilter } from './store.js'

export type Numbered = Run & { n: number }

/** `find` gives the newest runs below a number that fit a filter: `limit` of them, or all. */
export async function pageOf(
  { any_of = [{}], cursor, limit, ...filter }: RunFilter,
  find: (filter: RunFilter, before: number) => Numbered[] | Promise<Numbered[]>,
): Promise<{ runs: Run[]; next_cursor: string | null }> {
  const before = numberBefore(cursor)
  // One more than is shown tells whether there is a further page.
  const lists = any_of.map(async (one) => find({ ...filter, ...one, limit: limit + 1 }, before))
  const found = new Map((await Promise.all(lists)).flat().map((run) => [run.n, run]))
  const runs = [...found.values()].sort((a, b) => b.n - a.n).slice(0, limit)
  return { runs, next_cursor: found.size > limit ? String(runs.at(-1)!.n) : null }
}

function numberBefore(cursor = String(Number.MAX_SAFE_INTEGER)): number {
  if (/^\d{1,16}$/.test(cursor)) return Number(cursor)
  throw badCursor()
}
