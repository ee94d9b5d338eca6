/** Reads a whole SQLite store as records. */
import type { Chunk } from '../chunks.js'
import type { ConversationRecord, StoreRecord } from '../copy/records.js'
import { holderKey, NAMES_A_STEP } from '../file-store.js'
import type { OutboxMessage } from '../store.js'
import { USAGE_PAGE, type UsagePlace } from '../usage-store.js'
import { OUTBOX } from './batch.js'
import type { Statements, Value } from './statements.js'
import { Tables } from './tables.js'
import { VALUE } from './values.js'

export const countRecords = (sql: Statements): number =>
  ['runs', 'conversations', 'usage']
    .map((table) => sql.number(`SELECT count(*) FROM ${table}`))
    .reduce((sum, count) => sum + count)

export function* readRecords(sql: Statements): Generator<StoreRecord> {
  const tables = new Tables(sql)
  yield ['lastNumber', tables.lastNumber()]
  yield* runs(sql, tables)
  yield* conversations(sql, tables)
  yield* usage(tables)
  yield* files(tables)
  for (const [, json] of notes(sql, OUTBOX)) yield ['message', JSON.parse(json) as OutboxMessage]
  const nextWebhook = 'SELECT rowid, key FROM webhooks WHERE rowid > ?1 ORDER BY rowid LIMIT 1'
  for (const [, key] of walk<[number, string]>(sql, nextWebhook)) {
    yield ['message', tables.webhooks.get(key).message]
  }
  for (
    let page = tables.counters.after();
    page.length > 0;
    page = tables.counters.after(page.at(-1))
  ) {
    for (const counter of page) yield ['counter', counter]
  }
  for (const [key, value] of notes(sql, VALUE)) yield ['value', { key, value }]
}

/** One row at a time, since each may be large. The query gives the first row after the key in `?1`. */
function* walk<Row extends [key: number, ...unknown[]]>(
  sql: Statements,
  query: string,
  ...values: Value[]
): Generator<Row> {
  for (let row: Row | undefined; (row = sql.first<Row>(query, [row?.[0] ?? 0, ...values]));) {
    yield row
  }
}

const chunkAfter = (table: string): string => `SELECT key & 1048575, body FROM ${table}
  WHERE key > (?2 << 20) + CAST(?1 AS INTEGER) AND key <= (?2 << 20) + 1048575 ORDER BY key LIMIT 1`
const [EVENTS, STEPS] = [chunkAfter('chunks'), chunkAfter('steps')]

function* runs(sql: Statements, tables: Tables): Generator<StoreRecord> {
  const query = `SELECT n, id, body FROM runs CROSS JOIN chunks ON key = n << 20
    WHERE n > ?1 ORDER BY n LIMIT 1`
  for (const [n, id, request] of walk<[number, string, string]>(sql, query)) {
    const { header, state, signals } = tables.find(id)!
    const found = signals.answer && tables.answerValue(n, signals.answer.seq)
    const answer = found && JSON.stringify(found.value ?? null)
    yield ['run', { n, header, state, signals, request, answer }]
    for (const chunk of walk<Chunk>(sql, EVENTS, n)) yield ['events', { n, id, chunk }]
    if (!state.steps) continue
    for (const chunk of walk<Chunk>(sql, STEPS, n)) yield ['steps', { n, id, chunk }]
  }
}

function* conversations(sql: Statements, tables: Tables): Generator<StoreRecord> {
  const query =
    'SELECT c, user, id, open, ended_at FROM conversations WHERE c > ?1 ORDER BY c LIMIT 1'
  type Row = [number, string, string, number, number]
  for (const [, user, conversation_id, open, ended_at] of walk<Row>(sql, query)) {
    const key = { user: JSON.parse(user) as string, conversation_id }
    const conversation: ConversationRecord = { ...tables.conversations.get(key)!, open, ended_at }
    yield ['conversation', conversation]
    for (let n = 1; n <= conversation.turns; n++) {
      for (const turn of tables.conversations.branch(key, n, 1)) yield ['turn', { ...key, turn }]
    }
  }
}

function* usage(tables: Tables): Generator<StoreRecord> {
  const all = { since: 0, until: Number.MAX_SAFE_INTEGER }
  for (let after: UsagePlace | undefined = [0, '']; after;) {
    const page = tables.usage.page(all, after)
    for (const record of page) yield ['usage', record]
    const last = page[USAGE_PAGE - 1]
    after = last && [last.created_at, last.id]
  }
}

function* files({ files }: Tables): Generator<StoreRecord> {
  for (let file = files.after(''); file; file = files.after(file.file_id)) {
    const { file_id } = file
    yield ['file', file]
    for (let after: string | undefined = ''; after !== undefined;) {
      const names = files.names(file_id, NAMES_A_STEP, after)
      for (const name of names) yield ['fileName', { file_id, ...name }]
      const last = names[NAMES_A_STEP - 1]
      after = last && holderKey(last.holder)
    }
  }
}

/** In the order in which they were written. The plus sign keeps the index on `key` out of it. */
function* notes(sql: Statements, kind: string): Generator<[key: string, value: string]> {
  const query = `SELECT rowid, key, value FROM notes
    WHERE rowid > ?1 AND +key > ?2 || ':' AND +key < ?2 || ';' ORDER BY rowid LIMIT 1`
  for (const [, key, value] of walk<[number, string, string]>(sql, query, kind)) {
    yield [key.slice(kind.length + 1), value]
  }
}
