/**
 * Reads a whole Redis store as records. It reads no queue, so all formats read alike, but for what
 * format 1 kept elsewhere. That is converted on the way, and may already be, by half a migration.
 */
import { hasEnded, type AnswerSignal } from '../../runs/run.js'
import type { RunRecord, StoreRecord } from '../copy/records.js'
import { toFile, type FileRow } from '../file-store.js'
import { messagesOfDebt, withQuestionMoved, type Debt } from '../format-1.js'
import type { OutboxMessage } from '../store.js'
import { USAGE_PAGE } from '../usage-store.js'
import { fromWebhookRow } from '../webhook-store.js'
import { parseTurn } from '../shared/turns.js'
import { keyIn, toConversation, type Summary } from './conversations.js'
import { toCounters } from './counters.js'
import { toName, type NameRow } from './files.js'
import { Indexes } from './indexes.js'
import { toRun, type Row } from './rows.js'
import { addFailureCodes } from './to-format-3.js'
import type { TransferClient } from './transfer-client.js'
import { toRecord } from './usage.js'

const STEP = 100

type RawRun = [row: Row, request: string, answer: string | null]
type RawChunk = [position: number, last: number, body: string]
type Stream = AsyncGenerator<StoreRecord>

/** Conversations with an open turn are in no set of their own, and are left out. */
export async function countRecords({ redis, prefix }: TransferClient): Promise<number> {
  const indexes = new Indexes(prefix)
  const sets = [indexes.all, `${prefix}idle`, indexes.usage({})]
  const sizes = await Promise.all(sets.map((set) => redis.zcard(set)))
  return sizes.reduce((sum, size) => sum + size)
}

export async function* readRecords(client: TransferClient, format1: boolean): Stream {
  const { redis, prefix } = client
  const stamps = () => redis.mget(`${prefix}count`, `${prefix}format`, `${prefix}generation`)
  const before = await stamps()
  yield ['lastNumber', Number(before[0])]
  yield* runs(client)
  yield* conversations(client)
  yield* usage(client)
  yield* files(client)
  yield* messages(client)
  yield* counters(client)
  yield* values(client, format1)
  await client.checkAlone()
  if (String(await stamps()) !== String(before)) throw new Error('the source changed meanwhile')
}

async function* runs(client: TransferClient): Stream {
  for (let after: string | null = '0'; after !== null;) {
    await client.checkAlone()
    const page: [string | null, RawRun[]] = await client.script('exportRuns', after)
    const found = page[1].map(toRunRecord)
    await addFailureCodes(client.redis, client.prefix, found)
    for (const run of found) yield ['run', run]
    yield* chunks(client, 'events', found)
    const durable = found.filter(({ state }) => state.steps)
    yield* chunks(client, 'steps', durable)
    after = page[0]
  }
}

function toRunRecord([row, request, stored]: RawRun): RunRecord {
  const run: RunRecord = { ...toRun(row), request }
  if (!hasEnded(run)) run.state = withQuestionMoved(run.state) ?? run.state
  if (!run.signals.answer) return run
  // Format 1 has the value in the signal.
  const { value, ...signal } = run.signals.answer as AnswerSignal & { value?: unknown }
  run.signals.answer = signal
  run.answer = JSON.stringify(
    (stored ? (JSON.parse(stored) as { value: unknown }).value : value) ?? null,
  )
  return run
}

async function* chunks(client: TransferClient, kind: 'events' | 'steps', of: RunRecord[]): Stream {
  const stream = kind === 'events' ? 'journal' : 'steps'
  for (let [left, after] = [of, 0]; left.length > 0;) {
    const ids = left.map(({ header }) => header.id)
    const [found, more] = await client.script<[RawChunk[], number]>(
      'exportChunks',
      ...[stream, after, ...ids],
    )
    for (const [position, ...chunk] of found) {
      yield [kind, { n: left[position]!.n, id: ids[position]!, chunk }]
    }
    if (!more) return
    const [position, last] = found.at(-1)!
    ;[left, after] = [left.slice(position), last]
  }
}

async function* conversations(client: TransferClient): Stream {
  for await (const names of client.keys('conversation:')) {
    // The pattern also fits the keys of a store whose prefix is this one's and ":conversation".
    const ours = names.filter((name) => name.startsWith('"'))
    const found = await Promise.all(
      ours.map((name) => client.script<[Summary, number, string]>('exportConversation', name)),
    )
    for (const [summary, open, endedAt] of found) {
      const conversation = { ...toConversation(summary), open, ended_at: Number(endedAt) }
      yield ['conversation', conversation]
      yield* turns(client, summary[0], conversation.turns)
    }
  }
}

async function* turns(client: TransferClient, name: string, count: number): Stream {
  const key = keyIn(name)
  for (let after = 0; after < count;) {
    const page = await client.script<[string, string][]>('exportTurns', name, after)
    if (page.length === 0) return
    for (const [link, body] of page) yield ['turn', { ...key, turn: parseTurn(link, body) }]
    after += page.length
  }
}

/** Pages of a sorted set's members. */
async function* members({ redis }: TransferClient, set: string, step: number) {
  for (let from = 0; ; from += step) {
    const page = await redis.zrange(set, `${from}`, `${from + step - 1}`)
    if (page.length === 0) return
    yield page
  }
}

async function* usage(client: TransferClient): Stream {
  const { redis, prefix } = client
  for await (const page of members(client, new Indexes(prefix).usage({}), USAGE_PAGE)) {
    for (const text of await redis.hmget(`${prefix}usage`, ...page)) {
      if (text) yield ['usage', toRecord(text)]
    }
  }
}

async function* files(client: TransferClient): Stream {
  const namesOf = (id: string, from: number) =>
    client.script<NameRow[]>('fileNames', id, from, STEP)
  for await (const ids of members(client, `${client.prefix}looks`, STEP)) {
    const found = await Promise.all(
      ids.map((id) => Promise.all([client.script<FileRow | null>('file', id), namesOf(id, 0)])),
    )
    for (const [row, first] of found) {
      if (!row) continue
      const [file_id] = row
      yield ['file', toFile(row)]
      for (let [names, from] = [first, 0]; ; names = await namesOf(file_id, (from += STEP))) {
        for (const name of names) yield ['fileName', { file_id, ...toName(name) }]
        if (names.length < STEP) break
      }
    }
  }
}

async function* messages(client: TransferClient): Stream {
  const { redis, prefix } = client
  for await (const keys of members(client, `${prefix}outbox:claims`, STEP)) {
    for (const json of await redis.hmget(`${prefix}outbox`, ...keys)) {
      if (json) yield ['message', JSON.parse(json) as OutboxMessage]
    }
  }
  for await (const keys of members(client, `${prefix}webhooks:until`, STEP)) {
    for (const key of keys) {
      const [json, response] = await redis.hmget(`${prefix}webhook:${key}`, 'message', 'response')
      if (json) yield ['message', fromWebhookRow(json, response)]
    }
  }
  for await (const debts of members(client, `${prefix}debts`, STEP)) {
    for (const message of debts.flatMap((debt) => messagesOfDebt(JSON.parse(debt) as Debt))) {
      yield ['message', message]
    }
  }
}

async function* counters(client: TransferClient): Stream {
  const { redis, prefix } = client
  for await (const groups of members(client, `${prefix}counters`, STEP)) {
    const hashes = await Promise.all(
      groups.map((group) => redis.hgetall(`${prefix}counters:${group}`)),
    )
    for (const [at, group] of groups.entries()) {
      for (const counter of toCounters(group, hashes[at]!)) yield ['counter', counter]
    }
  }
}

async function* values(client: TransferClient, format1: boolean): Stream {
  const { redis, prefix } = client
  const keys = new Set(await redis.smembers(`${prefix}values`))
  if (format1) for await (const page of client.keys('value:')) page.forEach((key) => keys.add(key))
  for (const key of keys) {
    const value = await redis.get(`${prefix}value:${key}`)
    if (value !== null) yield ['value', { key, value }]
  }
}
