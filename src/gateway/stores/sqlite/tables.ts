/** The SQL. Every method is synchronous, and the caller supplies any transaction. */
import type Database from 'libsql'
import type {
  Entry,
  Run,
  RunHeader,
  RunKey,
  RunRequest,
  RunState,
  Signals,
} from '../../runs/run.js'
import type { RunFilter } from '../wide-store.js'
import { fromChunk, PAGE_BYTES, PAGE_CHUNKS, toChunks } from '../chunks.js'
import { indexed, listing } from './listing.js'
import { Statements, type Value } from './statements.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_CHUNKS = 400

export interface Row extends Run {
  n: number
  epoch: number
}

type RawRow = [n: number, epoch: number, header: string, state: string, signals: string]

const ROW = 'SELECT n, epoch, header, state, signals FROM runs'
// A key is given as two numbers, because the driver binds each as a double.
const KEY = '((?1 << 20) + CAST(?2 AS INTEGER))'
const LAST_KEY = '((?1 << 20) + 1048575)'

const toRow = ([n, epoch, header, state, signals]: RawRow): Row => ({
  n,
  epoch,
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: JSON.parse(signals) as Signals,
})

export class Tables {
  readonly #db: Database.Database
  readonly #sql: Statements

  constructor(db: Database.Database) {
    this.#db = db
    this.#sql = new Statements(db)
  }

  transaction(work: () => void): void {
    this.#sql.transaction(work)
  }

  /** Moves the write-ahead log into the file and empties it. */
  checkpoint(): void {
    this.#db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }

  lastNumber(): number {
    const sql = 'SELECT max((SELECT ifnull(max(n), 0) FROM runs), ifnull(max(n), 0)) FROM erased'
    return this.#sql.first<[number]>(sql)![0]
  }

  insert({ n, epoch, header, state, signals }: Row, request: RunRequest): void {
    this.#sql.run('INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', [
      n,
      header.id,
      indexed(header.user),
      header.agent_id,
      indexed(header.session_id),
      header.parent?.id ?? null,
      indexed(header.visible_to),
      header.created_at,
      ...changing(epoch, state, signals),
      JSON.stringify(header),
    ])
    this.#insertChunk(n, 0, JSON.stringify(request))
    this.#indexTracebacks(n, state)
  }

  update({ n, epoch, state, signals }: Row): void {
    this.#sql.run(
      'UPDATE runs SET status = ?, epoch = ?, ended_at = ?, cache_key = ?, state = ?, signals = ? WHERE n = ?',
      [...changing(epoch, state, signals), n],
    )
    this.#indexTracebacks(n, state)
  }

  append(n: number, entries: readonly Entry[]): void {
    for (const [last, body] of toChunks(entries)) this.#insertChunk(n, last, body)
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

  live(): Row[] {
    return this.#rows(
      "INDEXED BY runs_by_status WHERE status != 'completed' AND status IN ('queued', 'running', 'input_required')",
    ).sort((a, b) => a.n - b.n)
  }

  cached(key: string): Row | undefined {
    return this.#row('WHERE cache_key = ? ORDER BY ended_at DESC, n DESC LIMIT 1', [key])
  }

  oldest(after: number, limit: number): [n: number, created_at: number, ended_at: number | null][] {
    return this.#sql.all(
      'SELECT n, created_at, ended_at FROM runs WHERE n > ? ORDER BY n LIMIT ?',
      [after, limit],
    )
  }

  list(filter: RunFilter, before: number): Row[] {
    return this.#rows(...listing(filter, before))
  }

  request(n: number): RunRequest {
    const row = this.#sql.first<[string]>(`SELECT body FROM chunks WHERE key = ${KEY}`, [n, 0])
    return JSON.parse(row![0]) as RunRequest
  }

  read(n: number, after: number): Entry[] {
    const through = this.#chunksWithin(n, after, PAGE_BYTES, PAGE_CHUNKS).seq
    const chunks = this.#sql.all<[number, string]>(
      `SELECT key & 1048575, body FROM chunks WHERE key > ${KEY} AND key <= (?1 << 20) + CAST(?3 AS INTEGER) ORDER BY key`,
      [n, after, through],
    )
    return chunks.flatMap((chunk) => fromChunk(chunk, after))
  }

  /** The run is gone at once. `purge` removes its chunks. */
  erase(n: number): void {
    this.#sql.run('DELETE FROM runs WHERE n = ?', [n])
    this.#sql.run('DELETE FROM tracebacks WHERE n = ?', [n])
    this.#sql.run('INSERT OR IGNORE INTO erased VALUES (?)', [n])
  }

  /** Removes a bounded amount of what erased runs left. Returns false once nothing is left. */
  purge(): boolean {
    let [bytes, chunks] = [PURGE_BYTES, PURGE_CHUNKS]
    const runs = this.#sql.all<[number]>('SELECT n FROM erased LIMIT 100')
    for (const [n] of runs) {
      const taken = this.#chunksWithin(n, -1, bytes, chunks)
      this.#sql.run(`DELETE FROM chunks WHERE key >= (?1 << 20) AND key <= ${KEY}`, [n, taken.seq])
      bytes -= taken.bytes
      chunks -= taken.count
      if (bytes <= 0 || chunks <= 0) break
      this.#sql.run('DELETE FROM erased WHERE n = ?', [n])
    }
    return runs.length > 0
  }

  note(key: string): string | undefined {
    return this.#sql.first<[string]>('SELECT value FROM notes WHERE key = ?', [key])?.[0]
  }

  notes(kind: string): [key: string, value: string][] {
    return this.#sql.all("SELECT key, value FROM notes WHERE key > ?1 || ':' AND key < ?1 || ';'", [
      kind,
    ])
  }

  /** Sets a note, or removes it if there is no value. */
  setNote(key: string, value: string | undefined): void {
    if (value === undefined) this.#sql.run('DELETE FROM notes WHERE key = ?', [key])
    else this.#sql.run('INSERT OR REPLACE INTO notes VALUES (?, ?)', [key, value])
  }

  /** How far a run's chunks after `after` go before they use up a budget. Reads no bodies. */
  #chunksWithin(n: number, after: number, maxBytes: number, maxCount: number) {
    const sizes = this.#sql.all<[number, number]>(
      `SELECT key & 1048575, octet_length(body) FROM chunks WHERE key > ${KEY} AND key <= ${LAST_KEY} ORDER BY key LIMIT ?3`,
      [n, after, maxCount],
    )
    const taken = { seq: after, bytes: 0, count: 0 }
    for (const [seq, bytes] of sizes) {
      Object.assign(taken, { seq, bytes: taken.bytes + bytes, count: taken.count + 1 })
      if (taken.bytes >= maxBytes) break
    }
    return taken
  }

  #indexTracebacks(n: number, { past = [] }: RunState): void {
    for (const { traceback_id: id } of past) {
      if (id) this.#sql.run('INSERT OR IGNORE INTO tracebacks VALUES (?, ?)', [n, id])
    }
  }

  #insertChunk(n: number, seq: number, body: string): void {
    this.#sql.run(`INSERT INTO chunks VALUES (${KEY}, ?3)`, [n, seq, body])
  }

  #rows(clauses: string, values?: Value[]): Row[] {
    return this.#sql.all<RawRow>(`${ROW} ${clauses}`, values).map(toRow)
  }

  #row(clauses: string, values: Value[]): Row | undefined {
    const found = this.#sql.first<RawRow>(`${ROW} ${clauses}`, values)
    return found && toRow(found)
  }
}

function changing(epoch: number, state: RunState, signals: Signals): Value[] {
  return [
    state.status,
    epoch,
    state.ended_at ?? null,
    state.cache_key ?? null,
    JSON.stringify(state),
    JSON.stringify(signals),
  ]
}
