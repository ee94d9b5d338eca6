/** The filters of a list that go through blocks, and the one for a conversation. */
import { expect, it } from 'vitest'
import { BLOCK_RUNS, findInBlocks } from '../../src/gateway/stores/blocks.js'
import type { RunFilter, RunStore } from '../../src/gateway/stores/store.js'
import { end, newRun, open } from './rig.js'
import { parked } from './turns.js'

async function everyPage(runs: RunStore, filter: Partial<RunFilter>): Promise<string[]> {
  const ids = []
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page = await runs.list({ ...filter, limit: 70, cursor })
    ids.push(...page.runs.map(({ header }) => header.id))
    cursor = page.next_cursor
  }
  return ids
}

it('finds runs by their time, action and conversation, even if a clock was wrong', async () => {
  const { scheduler, runs } = await open()
  const wrongTimes: Record<number, number> = { 5: 9_000, 700: 3 }
  const all = Array.from({ length: 3 * BLOCK_RUNS + 20 }, (_, n) =>
    newRun({
      created_at: wrongTimes[n] ?? 1_000 + n,
      user: n % 3 ? 'ada' : 'bob',
      agent_id: n % 2 ? 'a' : 'b',
      action: [7, 600, 601].includes(n) ? 'rare' : 'work',
      session_id: n % 50 ? undefined : 'c1',
      turn: n % 100 ? undefined : { conversation_id: 'c1' },
    }),
  )
  await Promise.all(all.map((run) => scheduler.submit(parked(run))))

  const cases: [Partial<RunFilter>, number][] = [
    [{ since: 1_250, until: 1_520 }, 270],
    [{ since: 1_780 }, 9],
    [{ until: 1_002 }, 3],
    [{ since: 1_500, until: 1_500 }, 0],
    [{ since: 9_001 }, 0],
    [{ since: -5, until: 0 }, 0],
    [{ action: 'rare' }, 3],
    [{ action: 'rare', agent_id: 'a' }, 2],
    [{ action: 'rare', user: 'bob', since: 1_100 }, 1],
    [{ action: 'work', user: 'bob', status: 'queued', until: 1_300 }, 100],
    [{ action: 'none' }, 0],
    [{ session_id: 'c1', action: 'work' }, 15],
    [{ conversation_id: 'c1' }, 8],
    [{ conversation_id: 'c1', user: 'bob', status: 'queued' }, 3],
    [{ conversation_id: 'c1', until: 1_001 }, 2],
  ]
  for (const [filter, count] of cases) {
    const { since = -Infinity, until = Infinity, ...wanted } = filter
    const fitting = all.filter(({ header }) => {
      const run = { ...header, ...header.turn, status: 'queued' }
      const equal = Object.entries(wanted).every(([name, value]) => run[name] === value)
      return equal && run.created_at >= since && run.created_at < until
    })
    const ids = fitting.map(({ header }) => header.id).reverse()
    expect(ids, JSON.stringify(filter)).toHaveLength(count)
    expect(await everyPage(runs, filter), JSON.stringify(filter)).toEqual(ids)
  }
})

it('still finds a run when the others of its block are erased', async () => {
  const { runs, add } = await open()
  const [first, second] = [await add({ created_at: 1 }), await add({ created_at: 2 })]
  await end(first)
  await runs.sweep(9)
  expect(await everyPage(runs, { until: 9, action: 'work' })).toEqual([second.run.header.id])
})

it('reads only the given blocks, a few at a time, and skips to where an index has a run', async () => {
  const spans: number[][] = []
  const blocks = [2, 2, 5, 500, ...Array.from({ length: 50 }, (_, at) => 100 + at)]
  const newest = [105, 2].map((block) => ({ n: block * BLOCK_RUNS - 1 + BLOCK_RUNS }) as any)
  await findInBlocks(blocks, { limit: 1 }, 140.5 * BLOCK_RUNS, (_, { from, before }) => {
    if (from === undefined) return newest.filter(({ n }) => n < before).slice(0, 1)
    spans.push([from / BLOCK_RUNS, before / BLOCK_RUNS])
    return []
  })
  expect(spans.join(' ')).toBe('109,140.5 100,106 2,3')
})
