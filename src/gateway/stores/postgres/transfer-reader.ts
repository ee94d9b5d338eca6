/** Reads a whole PostgreSQL store as records. The caller's transaction gives the schema. */
import type pg from 'pg'
import type { ConversationKey } from '../conversation-store.js'
import type { StoreRecord } from '../copy/records.js'
import type { Counter } from '../counter-store.js'
import { toFile, type FileRow } from '../file-store.js'
import type { OutboxMessage } from '../store.js'
import { fromWebhookRow } from '../webhook-store.js'
import { parseTurn } from '../shared/turns.js'
import { SUMMARY_COLUMNS, toConversation, type Summary } from './conversations.js'
import { FILE_ROW, toName, type NameRow } from './files.js'
import { toRun, type Row } from './rows.js'
import { toUsageRecord } from './usage.js'

const PAGE_ROWS = 500
/** A page ends with the row that takes it past this size. */
const PAGE_BYTES = 1024 * 1024

type Stream = AsyncGenerator<StoreRecord>

export async function countRecords(client: pg.Client): Promise<number> {
  const counts = ['runs', 'conversations', 'usage_records'].map(
    (table) => `(SELECT count(*) FROM ${table})`,
  )
  return (await client.query<{ n: number }>(`SELECT ${counts.join(' + ')} AS n`)).rows[0]!.n
}

export async function* readRecords(client: pg.Client): Stream {
  const last = 'SELECT last_value - (NOT is_called)::integer AS n FROM run_numbers'
  yield ['lastNumber', (await client.query<{ n: number }>(last)).rows[0]!.n]
  yield* runs(client)
  yield* conversations(client)
  yield* usage(client)
  yield* files(client)

  const messages = { select: '* FROM outbox', after: { name: '' }, large: ['message'] }
  for await (const page of pages<{ message: string }>(client, messages)) {
    for (const { message } of page) yield ['message', JSON.parse(message) as OutboxMessage]
  }
  const webhooks = {
    select: '* FROM webhooks',
    after: { name: '' },
    large: ['message', 'response'],
  }
  for await (const page of pages<{ message: string; response: string | null }>(client, webhooks)) {
    for (const { message, response } of page) yield ['message', fromWebhookRow(message, response)]
  }
  const counters = {
    select: '* FROM counters',
    after: { until: 0, series: '', name: '' },
    large: ['name'],
  }
  for await (const page of pages<Counter>(client, counters)) {
    for (const counter of page) yield ['counter', counter]
  }
  const values = { select: '* FROM named_values', after: { name: '' }, large: ['entry'] }
  for await (const page of pages<{ entry: string }>(client, values)) {
    for (const { entry } of page) {
      const [key, value] = JSON.parse(entry) as [string, string]
      yield ['value', { key, value }]
    }
  }
}

interface Walk {
  select: string
  /** The columns of a unique index, and the values after which to begin. */
  after: Record<string, string | number>
  /** The columns whose sizes count towards a page's. */
  large: string[]
}

async function* pages<Found>(client: pg.Client, { select, after, large }: Walk) {
  const key = Object.keys(after)
  const size = large.map((column) => `coalesce(octet_length(${column}), 0)`).join(' + ')
  const text = `SELECT * FROM (
    SELECT *, sum(${size}) OVER (ORDER BY ${key.join()}) - (${size}) AS bytes_before FROM (
      SELECT * FROM (SELECT ${select}) whole
      WHERE (${key.join()}) > (${key.map((_, at) => `$${at + 1}`).join()})
      ORDER BY ${key.join()} LIMIT ${PAGE_ROWS}) page) sized
    WHERE bytes_before < ${PAGE_BYTES} ORDER BY ${key.join()}`
  for (let values: unknown[] = Object.values(after); ;) {
    const { rows } = await client.query<Found & Record<string, unknown>>(text, values)
    const last = rows.at(-1)
    if (!last) return
    for (const row of rows) delete row.bytes_before
    yield rows
    values = key.map((column) => last[column])
  }
}

const RUNS = `n, header, cancel, answer, nudges, child_asked,
  coalesce(state, (SELECT state FROM live WHERE live.n = runs.n)) AS state,
  (SELECT body FROM requests WHERE requests.n = runs.n) AS request,
  (SELECT body FROM answers WHERE answers.n = runs.n) AS answer_body FROM runs`

async function* runs(client: pg.Client): Stream {
  type Found = Row & { request: string; answer_body: string | null }
  const large = ['header', 'state', 'cancel', 'request', 'answer_body']
  for await (const page of pages<Found>(client, { select: RUNS, after: { n: 0 }, large })) {
    const ids = new Map<number, string>()
    for (const row of page) {
      const run = toRun(row)
      const stored = row.answer_body ? (JSON.parse(row.answer_body) as { value?: unknown }) : null
      const answer = stored ? JSON.stringify(stored.value ?? null) : undefined
      ids.set(run.n, run.header.id)
      yield ['run', { ...run, request: row.request, answer }]
    }
    for (const [kind, table] of [
      ['events', 'chunks'],
      ['steps', 'steps'],
    ] as const) {
      const select = `* FROM ${table} WHERE n <= ${page.at(-1)!.n}`
      const walk = { select, after: { n: page[0]!.n, last: 0 }, large: ['body'] }
      for await (const chunks of pages<{ n: number; last: number; body: string }>(client, walk)) {
        for (const { n, last, body } of chunks) {
          // The chunks of an erased run may not all be gone yet.
          if (ids.has(n)) yield [kind, { n, id: ids.get(n)!, chunk: [last, body] }]
        }
      }
    }
  }
}

async function* conversations(client: pg.Client): Stream {
  type Found = Summary & { c: number; open: number; ended_at: number }
  const select = `c, ${SUMMARY_COLUMNS}, open_turns AS open, ended_at FROM conversations`
  for await (const page of pages<Found>(client, {
    select,
    after: { c: 0 },
    large: ['owner', 'title'],
  })) {
    const keys = new Map<number, ConversationKey>()
    for (const { c, open, ended_at, ...summary } of page) {
      const conversation = toConversation(summary)
      keys.set(c, { user: conversation.user, conversation_id: conversation.conversation_id })
      yield ['conversation', { ...conversation, open, ended_at }]
    }
    const select = `c, n, link, body FROM turns WHERE c <= ${page.at(-1)!.c}`
    const walk = { select, after: { c: page[0]!.c, n: 0 }, large: ['body'] }
    for await (const turns of pages<{ c: number; link: string; body: string }>(client, walk)) {
      for (const row of turns) {
        if (keys.has(row.c))
          yield ['turn', { ...keys.get(row.c)!, turn: parseTurn(row.link, row.body) }]
      }
    }
  }
}

async function* files(client: pg.Client): Stream {
  const all = { select: `id, owner, ${FILE_ROW} FROM files`, after: { id: '' }, large: ['owner'] }
  for await (const page of pages<{ file: FileRow }>(client, all)) {
    for (const { file } of page) yield ['file', toFile(file)]
  }
  const names = {
    select: '* FROM file_names',
    after: { holder: '', file_id: '' },
    large: ['whole'],
  }
  for await (const page of pages<NameRow & { file_id: string }>(client, names)) {
    for (const row of page) yield ['fileName', { file_id: row.file_id, ...toName(row) }]
  }
}

async function* usage(client: pg.Client): Stream {
  const all = {
    select: '* FROM usage_records',
    after: { created_at: 0, id: '' },
    large: ['record'],
  }
  for await (const page of pages<{ owner: string | null; record: string }>(client, all)) {
    for (const row of page) yield ['usage', toUsageRecord(row)]
  }
}
