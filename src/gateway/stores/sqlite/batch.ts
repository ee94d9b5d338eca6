/**
 * The rows of one commit. A call into the driver and each value that it binds cost about as much as
 * SQLite's own work, so rows share statements, and an update names only what has changed.
 */
import type { Entry, RunRequest, RunState } from '../../runs/run.js'
import { blockOf } from '../blocks.js'
import { toChunks, toStepChunks } from '../chunks.js'
import type { NewTurn } from '../conversation-store.js'
import { audienceOf, openQuestion } from '../questions.js'
import type { OutboxMessage } from '../store.js'
import { usageRecordOf, type UsageRecord } from '../usage-store.js'
import { isWebhook, toWebhookRow } from '../webhook-store.js'
import { addTurn } from './conversation-tables.js'
import { indexed } from './listing.js'
import { parkedAs, WIDEN_BLOCK } from './expressions.js'
import type { Statements, Value } from './statements.js'
import type { ChunkTable, Row } from './tables.js'

/** The kind of note that holds an outbox message. */
export const OUTBOX = 'outbox'

/** A longer chunk gets a statement that keeps no copy of it. */
const LARGE_CHARS = 16 * 1024
/** About what a run's other columns and its index entries take. */
const RUN_BYTES = 400

const SET_STATE = 'UPDATE OR FAIL runs SET state = ? WHERE n = ?'
const SET_STATUS = 'UPDATE OR FAIL runs SET status = ?, ended_at = ?, state = ? WHERE n = ?'
const SET_ALL =
  'UPDATE OR FAIL runs SET status = ?, epoch = ?, ended_at = ?, cache_key = ?, state = ?, signals = ? WHERE n = ?'
const SET_USAGE =
  'INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET spent = excluded.spent'
const REPLACE_USAGE = 'INSERT OR REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?)'
const ADD_TO_BLOCK = `INSERT INTO blocks VALUES (?, ?, ?, ?, ?) ${WIDEN_BLOCK}`

type Block = [block: number, agent_id: string, action: string, earliest: number, latest: number]

export class Batch {
  /** About how many bytes it adds to the file. */
  size = 0
  readonly #sweptTo: number
  readonly #runs: Value[] = []
  readonly #chunks: Value[] = []
  readonly #steps: Value[] = []
  readonly #large: [insert: string, row: Value[]][] = []
  readonly #turns: [turn: NewTurn, messages: string][] = []
  readonly #blocks = new Map<string, Block>()
  readonly #others: [sql: string, values: Value[]][] = []

  constructor(sweptTo = 0) {
    this.#sweptTo = sweptTo
  }

  /** Gives the function that writes a batch. Its caller supplies the transaction. */
  static writer(sql: Statements): (batch: Batch) => void {
    const [insertRuns, insertChunks] = [sql.inserter('runs', 16), sql.inserter('chunks', 2)]
    const insertSteps = sql.inserter('steps', 2)
    return (batch) => {
      for (const [text, values] of batch.#others) sql.run(text, values)
      insertRuns(batch.#runs)
      for (const block of batch.#blocks.values()) sql.run(ADD_TO_BLOCK, block)
      insertChunks(batch.#chunks)
      insertSteps(batch.#steps)
      for (const [insert, row] of batch.#large) sql.runLarge(insert, row)
      for (const [turn, messages] of batch.#turns) addTurn(sql, turn, messages)
    }
  }

  insert(row: Row, request: RunRequest): void {
    const { n, epoch, header, state, signals } = row
    const [stateJson, headerJson] = [JSON.stringify(state), JSON.stringify(header)]
    this.size += stateJson.length + headerJson.length + RUN_BYTES
    this.#runs.push(
      n,
      header.id,
      indexed(header.user),
      header.agent_id,
      indexed(header.session_id),
      header.parent?.id ?? null,
      indexed(header.visible_to),
      header.created_at,
      statusOf(row),
      epoch,
      state.ended_at ?? null,
      state.cache_key ?? null,
      stateJson,
      JSON.stringify(signals),
      headerJson,
      header.turn?.conversation_id ?? null,
    )
    this.#addToBlock(row)
    this.chunk('chunks', n, 0, JSON.stringify(request))
    this.#index(row)
  }

  /** `stored` is what the file holds of the run. */
  update(row: Row, stored: Row): void {
    const { n, epoch, state, signals } = row
    const { ended_at = null, cache_key } = state
    const status = statusOf(row)
    const json = JSON.stringify(state)
    if (
      epoch !== stored.epoch ||
      signals !== stored.signals ||
      cache_key !== stored.state.cache_key
    ) {
      const values = [status, epoch, ended_at, cache_key ?? null, json, JSON.stringify(signals), n]
      this.#others.push([SET_ALL, values])
    } else if (status !== statusOf(stored)) {
      this.#others.push([SET_STATUS, [status, ended_at, json, n]])
    } else {
      this.#others.push([SET_STATE, [json, n]])
    }
    this.#index(row, stored)
    if (ended_at !== null && n <= this.#sweptTo)
      this.#others.push(['INSERT OR IGNORE INTO passed_over VALUES (?, ?)', [ended_at, n]])
  }

  append(n: number, entries: readonly Entry[]): void {
    for (const [last, body] of toChunks(entries)) this.chunk('chunks', n, last, body)
  }

  appendSteps({ n, state }: Row, records: readonly string[]): void {
    for (const [last, body] of toStepChunks(records, state)) this.chunk('steps', n, last, body)
  }

  turn(turn: NewTurn): void {
    const messages = JSON.stringify(turn.turn.messages)
    this.size += Buffer.byteLength(messages) + RUN_BYTES
    this.#turns.push([turn, messages])
  }

  answer(n: number, seq: number, json: string): void {
    this.size += Buffer.byteLength(json)
    this.#large.push(['INSERT OR REPLACE INTO answers', [n, seq, json]])
  }

  /** Unlike a run's own write, it also replaces the user, who may have been erased. */
  replaceUsage(record: UsageRecord): void {
    this.#others.push([REPLACE_USAGE, usageValues(record)])
  }

  message(one: OutboxMessage): void {
    if (!isWebhook(one)) return this.note(`${OUTBOX}:${one.key}`, JSON.stringify(one))
    const { key, receiver, user, until, due_at, message, response = null } = toWebhookRow(one)
    this.size += message.length + Buffer.byteLength(response ?? '') + RUN_BYTES
    const row = [key, receiver, indexed(user), until, due_at, 0, message, response]
    this.#large.push(['INSERT OR IGNORE INTO webhooks', row])
  }

  /** Sets a note, or removes it if there is no value. */
  note(key: string, value: string | undefined): void {
    this.size += key.length + (value?.length ?? 0)
    if (value === undefined) this.#others.push(['DELETE FROM notes WHERE key = ?', [key]])
    else this.#others.push(['INSERT OR REPLACE INTO notes VALUES (?, ?)', [key, value]])
  }

  chunk(table: ChunkTable, n: number, seq: number, body: string): void {
    const [key, large] = [chunkKey(n, seq), body.length > LARGE_CHARS]
    this.size += large ? Buffer.byteLength(body) : body.length
    if (large) this.#large.push([`INSERT INTO ${table}`, [key, body]])
    else (table === 'steps' ? this.#steps : this.#chunks).push(key, body)
  }

  #addToBlock({ n, header: { agent_id, action, created_at } }: Row): void {
    const key = `${blockOf(n)} ${agent_id} ${action}`
    const block = this.#blocks.get(key)
    if (block)
      [block[3], block[4]] = [Math.min(block[3], created_at), Math.max(block[4], created_at)]
    else
      this.#blocks.set(key, [blockOf(n), agent_id, JSON.stringify(action), created_at, created_at])
  }

  /** Keeps the tables that are derived from a run in step with its row. */
  #index(row: Row, stored?: Row): void {
    const { n, header, state } = row
    this.#indexTracebacks(n, state, stored?.state)

    if (state.spent && state.spent !== stored?.state.spent) {
      const values = usageValues(usageRecordOf(header, state.spent))
      this.size += String(values.at(-1)).length
      this.#others.push([SET_USAGE, values])
    }

    if (row.parked) {
      const copies = [
        state.status,
        indexed(header.user),
        header.agent_id,
        indexed(header.visible_to),
      ]
      const values = [n, state.parked!.look_at, ...copies]
      this.#others.push(['INSERT OR REPLACE INTO parked VALUES (?, ?, ?, ?, ?, ?)', values])
    } else if (stored?.parked) this.#others.push(['DELETE FROM parked WHERE n = ?', [n]])

    const question = openQuestion(row)
    if (question === (stored && openQuestion(stored))) return
    if (question) {
      const values = [n, question.asked_at, audienceOf(header.user, question)]
      this.#others.push(['INSERT OR REPLACE INTO questions VALUES (?, ?, ?)', values])
    } else this.#others.push(['DELETE FROM questions WHERE n = ?', [n]])
  }

  #indexTracebacks(n: number, { past }: RunState, stored?: RunState): void {
    past?.forEach(({ traceback_id: id }, index) => {
      if (!id || id === stored?.past?.[index]?.traceback_id) return
      this.#others.push(['INSERT OR IGNORE INTO tracebacks VALUES (?, ?)', [n, id]])
    })
  }
}

function usageValues({ created_at, id, user, tenant, visible_to, spent }: UsageRecord): Value[] {
  return [created_at, id, ...[user, tenant, visible_to].map(indexed), JSON.stringify(spent)]
}

const statusOf = ({ parked, state }: Row): string =>
  parked ? parkedAs(state.status) : state.status

/** Past the 2 ** 33rd run a double cannot hold the key. SQLite reads such a text as an integer. */
function chunkKey(n: number, seq: number): Value {
  const key = n * 2 ** 20 + seq
  return Number.isSafeInteger(key) ? key : String((BigInt(n) << 20n) + BigInt(seq))
}
