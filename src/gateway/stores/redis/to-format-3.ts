/**
 * In format 2, an agent's ready runs were in one sorted set, its slots were not counted by party, and
 * runs could not be found by their action, their time, their failure's code or the start of their id.
 */
import type { Redis } from 'ioredis'
import type { Run, RunHeader } from '../../runs/run.js'
import { lacksFailureCode, withFailureCode } from '../format-2.js'
import { Indexes } from './indexes.js'
import { laneMember, laneOf } from './lanes.js'
import { ROW_FIELDS, toRun, type Row } from './rows.js'
import type { Command, Migration, MigrationContext } from './to-format-2.js'

const STEP = 100
const NEW_FIELDS = ['action', 'failure_code', 'id_prefix'] as const

/** Each step is safe to take twice, so an upgrade that was killed begins again. */
export const toFormat3: Migration = async (context) => {
  const { redis, prefix } = context
  for (const set of ['live', 'parked']) await nameLanes(context, prefix + set)
  for (const agent of await redis.smembers(`${prefix}agents`)) {
    await countSlots(context, agent)
    await fillLanes(context, agent)
  }
  await indexRuns(context)
}

async function indexRuns(context: MigrationContext): Promise<void> {
  const { redis, prefix, step } = context
  const indexes = new Indexes(prefix)
  for await (const ids of pagesOf(context, indexes.all)) {
    const rows = await Promise.all(
      ids.map((id) => redis.hmget(`${prefix}run:${id}`, ...ROW_FIELDS)),
    )
    const runs = rows.filter(([n]) => n).map((row) => toRun(row as Row))
    const states = (await addFailureCodes(redis, prefix, runs)).map(({ header, state }) => [
      'HSET',
      `${prefix}run:${header.id}`,
      'state',
      JSON.stringify(state),
    ])
    const byField = runs.flatMap((run) =>
      NEW_FIELDS.flatMap((name) => indexes.byField(name, run)).map((index) => [
        'ZADD',
        index,
        run.n,
        run.header.id,
      ]),
    )
    await step([...states, ...byField, ...indexes.addToBlocks(runs)])
  }
}

/** Changes the runs in memory only, and gives those that lacked their code. */
export async function addFailureCodes(redis: Redis, prefix: string, runs: Run[]): Promise<Run[]> {
  const lacking = runs.filter(({ state }) => lacksFailureCode(state))
  const added = lacking.map(async (run) => {
    const last = `0-${run.state.last_seq}`
    const [found] = await redis.xrange(`${prefix}journal:${run.header.id}`, last, last)
    if (found) run.state = withFailureCode(run.state, found[1][1]!)
  })
  await Promise.all(added)
  return lacking
}

async function* pagesOf({ redis }: MigrationContext, key: string): AsyncIterable<string[]> {
  for (let from = 0; ; from += STEP) {
    const ids = await redis.zrange(key, String(from), String(from + STEP - 1))
    if (ids.length === 0) return
    yield ids
  }
}

/** Leaves out a run whose hash is gone. */
async function lanesOf({ redis, prefix }: MigrationContext, ids: string[]) {
  const rows = await Promise.all(
    ids.map((id) => redis.hmget(`${prefix}run:${id}`, 'header', 'rank')),
  )
  return rows.flatMap(([header, rank], at) =>
    header
      ? { id: ids[at]!, lane: laneOf(JSON.parse(header) as RunHeader), rank: Number(rank) }
      : [],
  )
}

async function nameLanes(context: MigrationContext, key: string): Promise<void> {
  const { prefix, step } = context
  for await (const ids of pagesOf(context, key)) {
    const runs = await lanesOf(context, ids)
    await step(runs.map(({ id, lane }) => ['HSET', `${prefix}run:${id}`, 'lane', lane]))
  }
}

const runningKey = (prefix: string, agent: string, lane: string): string =>
  `${prefix}running:${agent}:${lane.slice(1)}`

async function countSlots(context: MigrationContext, agent: string): Promise<void> {
  const { redis, prefix, step } = context
  const active = await redis.smembers(`${prefix}active:${agent}`)
  while (active.length > 0) {
    const runs = await lanesOf(context, active.splice(0, STEP))
    await step(runs.map(({ id, lane }) => ['SADD', runningKey(prefix, agent, lane), id]))
  }
}

/** The runs come by rank, so the first of each lane is its head. */
async function fillLanes(context: MigrationContext, agent: string): Promise<void> {
  const { redis, prefix, step } = context
  const ready = `${prefix}ready:${agent}`
  const indexed = new Set<string>()
  for await (const ids of pagesOf(context, ready)) {
    const commands: Command[] = []
    for (const { id, lane, rank } of await lanesOf(context, ids)) {
      commands.push(['ZADD', `${prefix}lane:${agent}:${lane}`, rank, id])
      if (indexed.has(lane)) continue
      indexed.add(lane)
      const running = await redis.scard(runningKey(prefix, agent, lane))
      commands.push(['ZADD', `${prefix}lanes:${agent}`, 0, laneMember(lane, running, rank)])
    }
    await step(commands)
  }
  await step([['UNLINK', ready]])
}
