/** The SQL that reads and erases. Each method is synchronous; the caller supplies any transaction. */
import type {
  Entry,
  Run,
  RunHeader,
  RunKey,
  RunRequest,
  RunState,
  Signals,
} from '../../runs/run.js'
import type { RunFilter } from '../store.js'
import { BLOCK_RUNS, periodOf, type Span } from '../blocks.js'
import { fromChunk, fromStepChunk, PAGE_BYTES, PAGE_CHUNKS, type Chunk } from '../chunks.js'
import type { QuestionPlace } from '../questions.js'
import { ConversationTables } from './conversation-tables.js'
import { CounterTable } from './counter-table.js'
import { FileTables } from './file-tables.js'
import { indexed, listings } from './listing.js'
import { LIVE, parkedAs } from './expressions.js'
import type { Statements, Value } from './statements.js'
import { UsageTable } from './usage-table.js'
import { WebhookTable } from './webhook-table.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_CHUNKS = 400

export interface Row extends Run {
  n: number
  epoch: number
  parked?: true
}

export type ChunkTable = 'chunks' | 'steps'

type RawRow = [
  n: number,
  epoch: number,
  header: string,
  state: string,
  signals: string,
  status: string,
]

const ROW = 'SELECT n, epoch, header, state, signals, runs.status FROM'
const NOTES = "FROM notes WHERE key > ?1 || ':' AND key < ?1 || ';' ORDER BY rowid"
// A key is given as two numbers, because the driver binds each as a double.
const KEY = '((?1 << 20) + CAST(?2 AS INTEGER))'
const LAST_KEY = '((?1 << 20) + 1048575)'
const FORGET_BLOCKS = `DELETE FROM blocks
  WHERE block < ifnull((SELECT min(n) FROM runs) / ${BLOCK_RUNS}, ${Number.MAX_SAFE_INTEGER})`

const toRow = ([n, epoch, header, state, signals, status]: RawRow): Row => ({
  n,
  epoch,
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: withoutValue(JSON.parse(signals) as Signals),
  parked: status.startsWith(parkedAs('')) || undefined,
})

/** A run that ended in format 1 still has its answer's value here. */
function withoutValue(signals: Signals): Signals {
  if (signals.answer) delete (signals.answer as { value?: unknown }).value
  return signals
}

export class Tables {
  readonly conversations: ConversationTables
  readonly usage: UsageTable
  readonly webhooks: WebhookTable
  readonly files: FileTables
  readonly counters: CounterTable
  readonly #sql: Statements
  #sweptTo?: number

  constructor(sql: Statements) {
    this.#sql = sql
    this.conversations = new ConversationTables(sql, (...run) => this.#returnToSweep(...run))
    this.usage = new UsageTable(sql)
    this.webhooks = new WebhookTable(sql)
    this.files = new FileTables(sql)
    this.counters = new CounterTable(sql)
  }

  /** The sweep has passed the runs up to this number. After a failed step, it may be ahead of the file. */
  get sweptTo(): number {
    return (this.#sweptTo ??= Number(this.note('swept') ?? 0))
  }

  lastNumber(): number {
    const sql = 'SELECT max((SELECT ifnull(max(n), 0) FROM runs), ifnull(max(n), 0)) FROM erased'
    // A copy notes the last number of its source, where that run may be gone.
    return Math.max(this.#sql.number(sql), this.sweptTo, Number(this.note('last_number') ?? 0))
  }

  find(id: string): Row | undefined {
    return this.#row('WHERE id = ?', [id])
  }

  has(id: string): boolean {
    return this.#sql.first('SELECT 1 FROM runs WHERE id = ?', [id]) !== undefined
  }

  numberOf({ id, created_at }: RunKey): number | undefined {
    const sql = 'SELECT n FROM runs WHERE id = ? AND created_at = ?'
    return this.#sql.first<[number]>(sql, [id, created_at])?.[0]
  }

  numberOfEnded({ id, created_at }: RunKey): number | undefined {
    const sql = 'SELECT n FROM runs WHERE id = ? AND created_at = ? AND ended_at IS NOT NULL'
    return this.#sql.first<[number]>(sql, [id, created_at])?.[0]
  }

  live(): Row[] {
    return this.#rows(`runs ${LIVE}`).sort((a, b) => a.n - b.n)
  }

  /** The next parked run, in the order of time and then of number. */
  parkedAfter(lookAt: number, n: number): [look_at: number, n: number, id: string] | undefined {
    return this.#sql.first(
      `SELECT look_at, n, id FROM parked INDEXED BY parked_by_time CROSS JOIN runs USING (n)
        WHERE (look_at, n) > (?, ?) ORDER BY look_at, n LIMIT 1`,
      [lookAt, n],
    )
  }

  countParked(): number {
    return this.#sql.number('SELECT count(*) FROM parked')
  }

  asking(audiences: string[] | undefined, after: QuestionPlace, limit: number): Row[] {
    const first = (access: string, ...values: Value[]) =>
      this.#sql.all<QuestionPlace>(
        `SELECT asked_at, n FROM questions INDEXED BY ${access} (asked_at, n) > (?, ?) ORDER BY asked_at, n LIMIT ?`,
        [...values, ...after, limit],
      )
    const places =
      audiences?.flatMap((one) => first('questions_by_audience WHERE audience = ? AND', one)) ??
      first('questions_by_time WHERE')
    places.sort((a, b) => a[0] - b[0] || a[1] - b[1])
    return places.slice(0, limit).map(([, n]) => this.#row('WHERE n = ?', [n])!)
  }

  cached(key: string): Row | undefined {
    return this.#row('WHERE cache_key = ? ORDER BY ended_at DESC, n DESC LIMIT 1', [key])
  }

  /**
   * Some of the runs that ended before `time`, for the caller to erase. A run ends after it is created,
   * so the sweep goes through the rows in order, and once. Only those that outlast it need an index.
   */
  expired(time: number, limit: number): { numbers: number[]; more: boolean } {
    const sql = this.#sql
    const kept = 'SELECT ended_at, n FROM passed_over WHERE ended_at < ? LIMIT ?'
    const overdue = sql.all<[number, number]>(kept, [time, limit])
    for (const key of overdue) sql.run('DELETE FROM passed_over WHERE ended_at = ? AND n = ?', key)
    if (overdue.length > 0) return { numbers: overdue.map(([, n]) => n), more: true }

    const after = Number(this.note('swept') ?? 0)
    const rows = sql.all<[n: number, created_at: number, ended_at: number | null]>(
      'SELECT n, created_at, ended_at FROM runs WHERE n > ? ORDER BY n LIMIT ?',
      [after, limit],
    )
    const [through] = rows.findLast(([, created_at]) => created_at < time) ?? []
    if (through !== undefined) {
      this.#sweptTo = Math.max(this.sweptTo, through)
      sql.run("INSERT OR REPLACE INTO notes VALUES ('swept', ?)", [String(through)])
      sql.run(
        'INSERT OR IGNORE INTO passed_over SELECT ended_at, n FROM runs WHERE n > ? AND n <= ? AND ended_at >= ?',
        [after, through, time],
      )
    }
    return {
      numbers: rows.filter(([, , ended_at]) => (ended_at ?? time) < time).map(([n]) => n),
      more: rows.length === limit && through !== undefined,
    }
  }

  list(filter: RunFilter, span: Span): Row[] {
    return listings(filter, span).flatMap((query) => this.#rows(...query))
  }

  /** The blocks that may have a run of the filter's period, agent and action. */
  blocks(filter: RunFilter): number[] {
    const [json] = this.#sql.first<[string]>(
      `SELECT json_group_array(block) FROM blocks WHERE latest >= ? AND earliest < ?
        AND agent_id = ifnull(?, agent_id) AND action = ifnull(?, action)`,
      [...periodOf(filter), filter.agent_id ?? null, indexed(filter.action)],
    )!
    return JSON.parse(json) as number[]
  }

  request(n: number): RunRequest {
    const row = this.#sql.first<[string]>(`SELECT body FROM chunks WHERE key = ${KEY}`, [n, 0])
    return JSON.parse(row![0]) as RunRequest
  }

  answerValue(n: number, seq: number): { value: unknown } | undefined {
    const sql = 'SELECT value FROM answers WHERE n = ? AND seq = ?'
    const found = this.#sql.first<[string]>(sql, [n, seq])
    if (found) return { value: JSON.parse(found[0]) as unknown }
    const [signals] = this.#sql.first<[string]>('SELECT signals FROM runs WHERE n = ?', [n])!
    const { answer } = JSON.parse(signals) as { answer?: { seq: number; value: unknown } }
    return answer?.seq === seq ? { value: answer.value } : undefined
  }

  read(n: number, after: number): Entry[] {
    return this.#page('chunks', n, after).flatMap((chunk) => fromChunk(chunk, after))
  }

  steps(n: number, after: number): string[] {
    return this.#page('steps', n, after).flatMap((chunk) => fromStepChunk(chunk, after))
  }

  /** The run is gone at once. `purge` removes its events, its steps and its answer. */
  erase(n: number): void {
    this.#sql.run('DELETE FROM runs WHERE n = ?', [n])
    this.#sql.run('DELETE FROM tracebacks WHERE n = ?', [n])
    this.#sql.run('INSERT OR IGNORE INTO erased VALUES (?)', [n])
  }

  /** Removes a bounded amount of what erased runs and conversations left. Returns false once nothing is. */
  purge(): boolean {
    let [bytes, chunks] = [PURGE_BYTES, PURGE_CHUNKS]
    const runs = this.#sql.all<[number, number]>(
      'SELECT n, EXISTS (SELECT 1 FROM steps WHERE key BETWEEN n << 20 AND (n << 20) + 1048575) FROM erased LIMIT 100',
    )
    if (runs.length > 0) this.#sql.run(FORGET_BLOCKS)
    for (const [n, hasSteps] of runs) {
      for (const table of hasSteps ? (['steps', 'chunks'] as const) : (['chunks'] as const)) {
        const taken = this.#chunksWithin(table, n, -1, bytes, chunks)
        this.#sql.run(`DELETE FROM ${table} WHERE key >= (?1 << 20) AND key <= ${KEY}`, [
          n,
          taken.seq,
        ])
        bytes -= taken.bytes
        chunks -= taken.count
        if (bytes <= 0 || chunks <= 0) return true
      }
      const size = 'SELECT octet_length(value) FROM answers WHERE n = ?'
      const answer = this.#sql.first<[number]>(size, [n])
      if (answer) this.#sql.run('DELETE FROM answers WHERE n = ?', [n])
      bytes -= answer?.[0] ?? 0
      this.#sql.run('DELETE FROM erased WHERE n = ?', [n])
      if (bytes <= 0) break
    }
    return runs.length > 0 || this.conversations.purge() || this.files.purge()
  }

  note(key: string): string | undefined {
    return this.#sql.first<[string]>('SELECT value FROM notes WHERE key = ?', [key])?.[0]
  }

  /** The notes whose keys begin with `kind` and a colon. */
  notes(kind: string): [key: string, value: string][] {
    return this.#sql.all(`SELECT key, value ${NOTES}`, [kind])
  }

  noteKeys(kind: string): string[] {
    return this.#sql.all<[string]>(`SELECT key ${NOTES}`, [kind]).map(([key]) => key)
  }

  /** The sweep forgets the run of an open turn as it passes it, so it is told when the turn closes. */
  #returnToSweep(id: string, created_at: number): void {
    this.#sql.run(
      `INSERT OR IGNORE INTO passed_over SELECT ended_at, n FROM runs
        WHERE id = ? AND created_at = ? AND ended_at IS NOT NULL AND n <= ?`,
      [id, created_at, this.sweptTo],
    )
  }

  #page(table: ChunkTable, n: number, after: number): Chunk[] {
    const through = this.#chunksWithin(table, n, after, PAGE_BYTES, PAGE_CHUNKS).seq
    return this.#sql.all(
      `SELECT key & 1048575, body FROM ${table} WHERE key > ${KEY} AND key <= (?1 << 20) + CAST(?3 AS INTEGER) ORDER BY key`,
      [n, after, through],
    )
  }

  /** How far a run's chunks after `after` go before they use up a budget. Reads no bodies. */
  #chunksWithin(table: ChunkTable, n: number, after: number, maxBytes: number, maxCount: number) {
    const sizes = this.#sql.all<[number, number]>(
      `SELECT key & 1048575, octet_length(body) FROM ${table} WHERE key > ${KEY} AND key <= ${LAST_KEY} ORDER BY key LIMIT ?3`,
      [n, after, maxCount],
    )
    const taken = { seq: after, bytes: 0, count: 0 }
    for (const [seq, bytes] of sizes) {
      Object.assign(taken, { seq, bytes: taken.bytes + bytes, count: taken.count + 1 })
      if (taken.bytes >= maxBytes) break
    }
    return taken
  }

  #rows(clauses: string, values?: Value[]): Row[] {
    return this.#sql.all<RawRow>(`${ROW} ${clauses}`, values).map(toRow)
  }

  #row(clauses: string, values: Value[]): Row | undefined {
    const found = this.#sql.first<RawRow>(`${ROW} runs ${clauses}`, values)
    return found && toRow(found)
  }
}
