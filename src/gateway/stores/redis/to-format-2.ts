/**
 * In format 1, BullMQ ordered the waiting runs, an answer's value was part of its signal, a question
 * was part of its attempt, `debts` stood for the outbox, completed runs had no index, and values could
 * be found only by a scan.
 */
import { Queue } from 'bullmq'
import type { Redis } from 'ioredis'
import { hasEnded } from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import { messagesOfDebt, withQuestionMoved, type Debt } from '../format-1.js'
import type { Numbered } from '../paging.js'
import { Indexes } from './indexes.js'
import { ROW_FIELDS, toRun, toScore, type Row } from './rows.js'

const STEP = 100

export type Command = (string | number)[]

export interface MigrationContext {
  /** For reading. */
  redis: Redis
  prefix: string
  /** The last `reached` that a step has stored, or ''. */
  progress: string
  /** Runs the commands atomically. Throws if another gateway has finished the migration. */
  step: (commands: Command[], reached?: string) => Promise<void>
}

export type Migration = (context: MigrationContext) => Promise<void>

export const toFormat2: Migration = async (context) => {
  await convertRuns(context)
  await convertDebts(context)
  await indexValues(context)
  await removeJobs(context)
}

async function convertRuns({ redis, prefix, progress, step }: MigrationContext): Promise<void> {
  const indexes = new Indexes(prefix)
  for (let after = progress || '0'; ;) {
    const page = ['WITHSCORES', 'LIMIT', 0, STEP] as const
    const scored = await redis.zrangebyscore(indexes.all, `(${after}`, '+inf', ...page)
    if (scored.length === 0) return
    const ids = scored.filter((_, index) => index % 2 === 0)
    const commands: Command[] = []
    const sizes = await Promise.all(ids.map((id) => redis.hstrlen(`${prefix}run:${id}`, 'answer')))
    // One at a time, since each may be as large as a message.
    for (const id of ids.filter((_, index) => sizes[index]! > 0)) {
      await step(
        splitAnswer(`${prefix}run:${id}`, await redis.hget(`${prefix}run:${id}`, 'answer')),
      )
    }
    const rows = await Promise.all(
      ids.map((id) => redis.hmget(`${prefix}run:${id}`, ...ROW_FIELDS)),
    )
    for (const run of rows.filter(([n]) => n).map((row) => toRun(row as Row))) {
      const { id } = run.header
      commands.push(...indexes.byStatus(run).map((index) => ['ZADD', index, run.n, id]))
      commands.push(['HDEL', `${prefix}run:${id}`, 'lane', 'job', 'held', 'due_at'])
      if (!hasEnded(run)) commands.push(...enqueue(prefix, run), ...moveQuestion(prefix, run))
    }
    after = scored.at(-1)!
    await step(commands, after)
  }
}

function splitAnswer(key: string, text: string | null): Command[] {
  const answer = JSON.parse(text ?? '{}') as { value?: unknown }
  if (!('value' in answer)) return []
  const { value, ...signal } = answer
  return [
    ['HSET', key, 'answer', JSON.stringify(signal), 'answer_value', JSON.stringify({ value })],
  ]
}

function moveQuestion(prefix: string, run: Numbered): Command[] {
  const indexes = new Indexes(prefix)
  const state = withQuestionMoved(run.state)
  const question = state && indexes.question({ ...run, state })
  if (!question) return []
  const [member, index] = question
  const fields = ['state', JSON.stringify(state), 'asking', member, 'asking_in', index]
  return [
    ['HSET', `${prefix}run:${run.header.id}`, ...fields],
    ['ZADD', indexes.asking(), 0, member],
    ['ZADD', index, 0, member],
  ]
}

/** No gateway holds a run now, so every live run waits. One in flight has the first place. */
function enqueue(prefix: string, run: Numbered): Command[] {
  const { id } = run.header
  const agent = run.state.agent_id
  const { base_rank, ready_at, due_at } = placeOf(run)
  const rank = base_rank + run.n
  return [
    ['HSET', `${prefix}run:${id}`, 'agent', agent, 'rank', rank],
    ['SADD', `${prefix}agents`, agent],
    ['ZADD', `${prefix}live`, '+inf', id],
    ['ZADD', `${prefix}due:${agent}`, toScore(due_at), id],
    ready_at > 0
      ? ['ZADD', `${prefix}delayed:${agent}`, toScore(ready_at), id]
      : ['ZADD', `${prefix}ready:${agent}`, rank, id],
  ]
}

async function convertDebts({ redis, prefix, step }: MigrationContext): Promise<void> {
  for (let debts; (debts = await redis.zrange(`${prefix}debts`, '0', `${STEP}`)).length > 0;) {
    const messages = debts.flatMap((debt) => messagesOfDebt(JSON.parse(debt) as Debt))
    await step([
      ...messages.flatMap((message) => [
        ['HSET', `${prefix}outbox`, message.key, JSON.stringify(message)],
        ['ZADD', `${prefix}outbox:claims`, 0, message.key],
      ]),
      ['ZREM', `${prefix}debts`, ...debts],
    ])
  }
}

async function indexValues({ redis, prefix, step }: MigrationContext): Promise<void> {
  const stem = `${prefix}value:`
  const found = redis.scanStream({ match: `${stem}*`, count: 1_000 }) as AsyncIterable<string[]>
  for await (const keys of found) {
    if (keys.length === 0) continue
    await step(keys.map((key) => ['SADD', `${prefix}values`, key.slice(stem.length)]))
  }
}

/** Format 2 keeps its jobs under another prefix, so removing these is safe at any time. */
async function removeJobs({ redis, prefix, step }: MigrationContext): Promise<void> {
  const withContracts = (await redis.smembers(`${prefix}values`))
    .filter((key) => key.startsWith('agent:'))
    .map((key) => key.slice('agent:'.length))
  for (const agent of new Set([...withContracts, ...(await redis.smembers(`${prefix}agents`))])) {
    const sets = ['lane', 'active', 'wants', 'deferred']
    await step([['UNLINK', ...sets.map((name) => `${prefix}${name}:${agent}`)]])
    const options = { connection: redis, prefix: `${prefix}jobs`, skipMetasUpdate: true }
    const queue = new Queue(agent, options).on('error', () => {})
    try {
      await queue.obliterate({ force: true })
    } catch (error) {
      // BullMQ refuses if another gateway removes the queue in the meantime.
      if ((await queue.count()) > 0) throw error
    } finally {
      await queue.close()
    }
  }
}
