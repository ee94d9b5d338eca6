/**
 * Writes records into an empty PostgreSQL store. The caller's transaction gives the schema. No gateway
 * holds a run, so each live one waits, and the triggers make the lanes.
 */
import type pg from 'pg'
import { hasEnded } from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import {
  eachKind,
  type ChunkRecord,
  type ConversationRecord,
  type RecordBatch,
  type RunRecord,
  type TurnRecord,
} from '../copy/records.js'
import type { StoredFile } from '../file-store.js'
import { audienceOf, openQuestion } from '../questions.js'
import type { OutboxMessage } from '../store.js'
import { isWebhook, toWebhookRow } from '../webhook-store.js'
import { turnColumns } from './conversations.js'
import { fileColumns, nameColumns } from './files.js'
import { addToBlocks } from './routines/creation.js'
import { headerColumns, keyOf, optionalKeyOf, toMoment } from './rows.js'
import { usageColumns } from './usage.js'
import { webhookColumns } from './webhooks.js'

export async function writeRecords(client: pg.Client, batch: RecordBatch): Promise<void> {
  const into =
    <Record>(table: string, toRow: (record: Record) => object) =>
    (records: Record[]) =>
      insert(client, table, records.map(toRow))

  for (const written of eachKind<Promise<unknown>>(batch, {
    lastNumber: ([n]) => client.query("SELECT setval('run_numbers', $1, false)", [n! + 1]),
    run: (runs) => insertRuns(client, runs),
    events: into('chunks', chunkRow),
    steps: into('steps', chunkRow),
    conversation: into('conversations', conversationRow),
    turn: (turns) => insertTurns(client, turns),
    usage: into('usage_records', usageColumns),
    file: (files) => insertFiles(client, files),
    fileName: into('file_names', (name) => ({
      file_id: keyOf(name.file_id),
      ...nameColumns(name),
    })),
    message: (messages) => insertMessages(client, messages),
    counter: into('counters', (counter) => counter),
    value: into('named_values', ({ key, value }) => ({
      name: keyOf(key),
      entry: JSON.stringify([key, value]),
    })),
  })) {
    await written
  }
}

/** Those of which a reader may give a row twice. */
const REPEATED = ['conversations', 'turns', 'tracebacks', 'outbox']

/** One statement for all the rows, each of which has the keys of the first. */
async function insert(client: pg.Client, table: string, rows: object[]): Promise<void> {
  if (rows.length === 0) return
  const columns = Object.keys(rows[0]!).join()
  await client.query(
    `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1)
    ${REPEATED.includes(table) ? 'ON CONFLICT DO NOTHING' : ''}`,
    [JSON.stringify(rows)],
  )
}

async function insertMessages(client: pg.Client, messages: OutboxMessage[]): Promise<void> {
  const others = messages
    .filter((message) => !isWebhook(message))
    .map((message) => ({
      name: keyOf(message.key),
      claimed_until: 'epoch',
      message: JSON.stringify(message),
    }))
  await insert(client, 'outbox', others)
  const rows = messages.filter(isWebhook).map(toWebhookRow)
  await insert(
    client,
    'webhooks',
    rows.map((row) => ({ ...webhookColumns(row), tries: 0 })),
  )
}

const chunkRow = ({ n, chunk: [last, body] }: ChunkRecord) => ({ n, last, body })

async function insertRuns(client: pg.Client, runs: RunRecord[]): Promise<void> {
  const tables = new Map<string, object[]>()
  for (const run of runs) {
    for (const [table, row] of rowsOf(run)) {
      if (!tables.has(table)) tables.set(table, [])
      tables.get(table)!.push(row)
    }
  }
  for (const [table, rows] of tables) await insert(client, table, rows)
  await client.query(addToBlocks('runs WHERE n = ANY ($1)'), [runs.map(({ n }) => n)])
}

function* rowsOf(run: RunRecord): Generator<[table: string, row: object]> {
  const { n, header, state, signals, request, answer } = run
  const { party, child, ...columns } = headerColumns(header)
  const [ended, json] = [hasEnded(run), JSON.stringify(state)]
  yield [
    'runs',
    {
      n,
      ...columns,
      status: state.status,
      state: ended ? json : undefined,
      ended_at: state.ended_at,
      cache_key: optionalKeyOf(state.cache_key),
      failure_code: optionalKeyOf(state.failure_code),
      cancel: signals.cancel && JSON.stringify(signals.cancel),
      answer: signals.answer && JSON.stringify(signals.answer),
      nudges: signals.nudges,
      child_asked: signals.child_asked,
    },
  ]
  yield ['requests', { n, body: request }]
  if (answer) yield ['answers', { n, seq: signals.answer!.seq, body: `{"value":${answer}}` }]
  for (const { traceback_id } of state.past ?? []) {
    if (traceback_id) yield ['tracebacks', { n, id: keyOf(traceback_id) }]
  }
  if (ended) return

  const question = openQuestion(run)
  if (question) {
    const audience = keyOf(audienceOf(header.user, question))
    yield ['questions', { n, asked_at: question.asked_at, audience }]
  }
  const lane = { n, id: columns.id, agent_id: keyOf(state.agent_id), party, child }
  yield ['live', { ...lane, state: json }]
  const { base_rank, ready_at, due_at, parked } = placeOf(run)
  if (parked) {
    yield ['parked', { n, look_at: toMoment(due_at) }]
    return
  }
  const times = { ready_at: toMoment(ready_at) || null, due_at: toMoment(due_at) }
  yield ['waiting', { ...lane, rank: base_rank + n, ...times }]
}

function conversationRow({ user, title, open, ...rest }: ConversationRecord): object {
  const texts = { owner: JSON.stringify(user), title: JSON.stringify(title) }
  return { ...rest, ...texts, user_id: keyOf(user), open_turns: open }
}

async function insertFiles(client: pg.Client, files: StoredFile[]): Promise<void> {
  const rows = files.map(fileColumns)
  await insert(client, 'files', rows)
  await client.query(
    `INSERT INTO file_totals SELECT user_id, sum(bytes) FROM unnest($1::text[], $2::bigint[]) AS file (user_id, bytes)
    WHERE bytes > 0 GROUP BY user_id ON CONFLICT (user_id) DO UPDATE SET bytes = file_totals.bytes + excluded.bytes`,
    [rows.map(({ user_id }) => user_id), rows.map(({ bytes }) => bytes)],
  )
}

async function insertTurns(client: pg.Client, records: TurnRecord[]): Promise<void> {
  const { rows: numbers } = await client.query<{ c: number }>(
    `SELECT (SELECT c FROM conversations WHERE conversation_id = named.id AND user_id = named.owner) AS c
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS named (id, owner, place) ORDER BY place`,
    [records.map(({ conversation_id }) => conversation_id), records.map(({ user }) => keyOf(user))],
  )
  const rows = records.map(({ turn }, at) => ({ ...turnColumns(turn), ...numbers[at]! }))
  await insert(client, 'turns', rows)

  const open = records.map(({ turn }) => turn).filter(({ ending }) => !ending)
  if (open.length === 0) return
  await client.query(
    `UPDATE runs SET open_turn = true FROM unnest($1::text[], $2::float8[]) AS turn (id, created_at)
    WHERE runs.id = turn.id AND runs.created_at = turn.created_at`,
    [open.map(({ id }) => keyOf(id)), open.map(({ created_at }) => created_at)],
  )
}
