/**
 * A block is the runs with 256 numbers in a row. A store notes each block's earliest and latest
 * `created_at`, so a list reads only the blocks that reach into its period. That costs far less than
 * an index with an entry for each run, and is right even if clocks differ or are set back.
 */
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Numbered } from './paging.js'
import type { RunFilter } from './store.js'

export const BLOCK_RUNS = 256
/** The most blocks that one query reads. */
const SPAN_BLOCKS = 32

/** The run numbers from `from`, and below `before`. */
export interface Span {
  from?: number
  before: number
}

export const blockOf = (n: number): number => Math.floor(n / BLOCK_RUNS)

export const hasPeriod = ({ since, until }: RunFilter): boolean => (since ?? until) !== undefined

export const periodOf = ({
  since = -Number.MAX_SAFE_INTEGER,
  until = Number.MAX_SAFE_INTEGER,
}: RunFilter): [since: number, until: number] => [since, until]

/** The newest runs below `before` that fit, which `find` is asked for in these blocks. They may repeat. */
export async function findInBlocks(
  blocks: number[],
  filter: RunFilter,
  before: number,
  find: (filter: RunFilter, span: Span) => Numbered[] | Promise<Numbered[]>,
): Promise<Numbered[]> {
  const left = [...new Set(blocks)].sort((a, b) => a - b)
  const indexed = { ...filter, since: undefined, until: undefined, action: undefined, limit: 1 }
  const found: Numbered[] = []
  for (; found.length < filter.limit; await nextTurn()) {
    while (left.length > 0 && left.at(-1)! * BLOCK_RUNS >= before) left.pop()
    const last = left.pop()
    if (last === undefined) break
    let first = last
    while (left.at(-1) === first - 1 && last - first + 1 < SPAN_BLOCKS) first = left.pop()!
    const span = { from: first * BLOCK_RUNS, before: Math.min((last + 1) * BLOCK_RUNS, before) }
    const some = await find({ ...filter, limit: filter.limit - found.length }, span)
    found.push(...some)
    if (some.length > 0 || left.length === 0) continue
    // An index can say where the next run is that fits the other filters, if there is one.
    const next = await find(indexed, { before: span.from })
    before = Math.max(0, ...next.map(({ n }) => n + 1))
  }
  return found
}
