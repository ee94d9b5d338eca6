/** The filters of a list that go through blocks, and those for a conversation, a code and an id. */
import { expect, it } from 'vitest'
import { BLOCK_RUNS, findInBlocks } from '../../src/gateway/stores/blocks.js'
import type { RunFilter, RunStore } from '../../src/gateway/stores/store.js'
import { end, newRun, open, UNLIMITED } from './rig.js'
import { parked } from './turns.js'

async function everyPage(
  runs: RunStore,
  filter: Partial<RunFilter>,
  limit = 70,
): Promise<string[]> {
  const ids = []
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page = await runs.list({ ...filter, limit, cursor })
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

it('finds runs by their failure code, and by how their id begins', async () => {
  const { runs, add, submit } = await open({
    limits: { a: UNLIMITED, b: UNLIMITED, c: { slots: 0 } },
  })
  const odd = 'é\0\ud800"'
  const idOf = (start: string) => `pc-${start}-7000-8000-000000000000`
  const ids = [
    '0000000a-1300',
    '0000000a-1200',
    '0000000b-1200',
    '0000000a-1201',
    '0000000a-2000',
  ].map(idOf)
  const fail = (failure_code: string) => ({ status: 'failed', failure_code })
  await end(await add({ id: ids[0] }), fail('timeout'))
  await end(await add({ id: ids[1], user: 'bob', created_at: 5 }), fail(odd))
  await end(await add({ id: ids[2], user: 'bob', agent_id: 'b' }), fail('timeout'))
  await end(await add({ id: ids[3] }))
  await submit('deferred', { id: ids[4], agent_id: 'c' })

  const cases: [Partial<RunFilter>, number[]][] = [
    [{ failure_code: 'timeout' }, [2, 0]],
    [{ failure_code: odd }, [1]],
    [{ failure_code: 'timeout', user: 'ada', status: 'failed' }, [0]],
    [{ failure_code: 'timeout', agent_id: 'b', action: 'work', until: 2 }, [2]],
    [{ failure_code: 'timeout', user: 'ada', status: 'queued' }, []],
    [{ failure_code: 'time' }, []],
    [{ id_prefix: 'pc-0000000a' }, [4, 3, 1, 0]],
    [{ id_prefix: 'pc-0000000a-12' }, [3, 1]],
    [{ id_prefix: ids[2] }, [2]],
    [{ id_prefix: 'pc-0000000a', user: 'ada', status: 'queued' }, [4]],
    [{ id_prefix: 'pc-0000000a', since: 5, action: 'work' }, [1]],
    [{ id_prefix: 'pc-0000000a', failure_code: 'timeout' }, [0]],
    [{ id_prefix: 'pc-0000000c' }, []],
  ]
  for (const [filter, found] of cases) {
    expect(await everyPage(runs, filter, 1), JSON.stringify(filter)).toEqual(
      found.map((at) => ids[at]),
    )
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
