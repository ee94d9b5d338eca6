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
  from: number
  before: number
}

export const blockOf = (n: number): number => Math.floor(n / BLOCK_RUNS)

export const hasPeriod = ({ since, until }: RunFilter): boolean => (since ?? until) !== undefined

export const periodOf = ({
  since = -Number.MAX_SAFE_INTEGER,
  until = Number.MAX_SAFE_INTEGER,
}: RunFilter): [since: number, until: number] => [since, until]

/** The newest `limit` runs below `before` that `find` gives in these blocks, which may repeat. */
export async function findInBlocks(
  blocks: number[],
  before: number,
  limit: number,
  find: (span: Span, limit: number) => Numbered[] | Promise<Numbered[]>,
): Promise<Numbered[]> {
  const left = [...new Set(blocks)].filter((block) => block * BLOCK_RUNS < before)
  left.sort((a, b) => a - b)
  const found: Numbered[] = []
  for (; left.length > 0 && found.length < limit; await nextTurn()) {
    const last = left.pop()!
    let first = last
    while (left.at(-1) === first - 1 && last - first + 1 < SPAN_BLOCKS) first = left.pop()!
    const span = { from: first * BLOCK_RUNS, before: Math.min((last + 1) * BLOCK_RUNS, before) }
    found.push(...(await find(span, limit - found.length)))
  }
  return found
}
