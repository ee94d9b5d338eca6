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
import { fromChunk, PAGE_BYTES, PAGE_CHUNKS } from '../chunks.js'
import { listing } from './listing.js'
import { LIVE } from './migrations.js'
import type { Statements, Value } from './statements.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_CHUNKS = 400

export interface Row extends Run {
  n: number
  epoch: number
}

type RawRow = [n: number, epoch: number, header: string, state: string, signals: string]

const ROW = 'SELECT n, epoch, header, state, signals FROM runs'
const NOTES = "FROM notes WHERE key > ?1 || ':' AND key < ?1 || ';' ORDER BY rowid"
// A key is given as two numbers, because the driver binds each as a double.
const KEY = '((?1 << 20) + CAST(?2 AS INTEGER))'
const LAST_KEY = '((?1 << 20) + 1048575)'

const toRow = ([n, epoch, header, state, signals]: RawRow): Row => ({
  n,
  epoch,
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: withoutValue(JSON.parse(signals) as Signals),
})

/** A run that ended in format 1 still has its answer's value here. */
function withoutValue(signals: Signals): Signals {
  if (signals.answer) delete (signals.answer as { value?: unknown }).value
  return signals
}

export class Tables {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  lastNumber(): number {
    const sql = 'SELECT max((SELECT ifnull(max(n), 0) FROM runs), ifnull(max(n), 0)) FROM erased'
    return this.#sql.number(sql)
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
    return this.#rows(LIVE).sort((a, b) => a.n - b.n)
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

  answerValue(n: number, seq: number): { value: unknown } | undefined {
    const sql = 'SELECT value FROM answers WHERE n = ? AND seq = ?'
    const found = this.#sql.first<[string]>(sql, [n, seq])
    if (found) return { value: JSON.parse(found[0]) as unknown }
    const [signals] = this.#sql.first<[string]>('SELECT signals FROM runs WHERE n = ?', [n])!
    const { answer } = JSON.parse(signals) as { answer?: { seq: number; value: unknown } }
    return answer?.seq === seq ? { value: answer.value } : undefined
  }

  read(n: number, after: number): Entry[] {
    const through = this.#chunksWithin(n, after, PAGE_BYTES, PAGE_CHUNKS).seq
    const chunks = this.#sql.all<[number, string]>(
      `SELECT key & 1048575, body FROM chunks WHERE key > ${KEY} AND key <= (?1 << 20) + CAST(?3 AS INTEGER) ORDER BY key`,
      [n, after, through],
    )
    return chunks.flatMap((chunk) => fromChunk(chunk, after))
  }

  /** The run is gone at once. `purge` removes its chunks and its answer. */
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
      const size = 'SELECT octet_length(value) FROM answers WHERE n = ?'
      const answer = this.#sql.first<[number]>(size, [n])
      if (answer) this.#sql.run('DELETE FROM answers WHERE n = ?', [n])
      bytes -= answer?.[0] ?? 0
      this.#sql.run('DELETE FROM erased WHERE n = ?', [n])
      if (bytes <= 0) break
    }
    return runs.length > 0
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

  #rows(clauses: string, values?: Value[]): Row[] {
    return this.#sql.all<RawRow>(`${ROW} ${clauses}`, values).map(toRow)
  }

  #row(clauses: string, values: Value[]): Row | undefined {
    const found = this.#sql.first<RawRow>(`${ROW} ${clauses}`, values)
    return found && toRow(found)
  }
}
