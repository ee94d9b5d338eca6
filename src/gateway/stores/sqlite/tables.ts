/** The SQL. Every method is synchronous, and the caller supplies any transaction. */
import type Database from 'libsql'
import type { Entry, Run, RunHeader, RunRequest, RunState, Signals } from '../../runs/run.js'
import type { RunFilter } from '../../runs/store.js'
import { fromChunk, PAGE_BYTES, PAGE_CHUNKS, toChunks } from '../chunks.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_CHUNKS = 400

export interface Row extends Run {
  n: number
  epoch: number
}

type RawRow = [n: number, epoch: number, header: string, state: string, signals: string]
type Value = string | number | null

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

/** Users' strings are indexed as JSON, which keeps NUL and lone surrogates distinct. */
const indexed = (text: string | undefined): string | null =>
  text === undefined ? null : JSON.stringify(text)

export class Tables {
  readonly #db: Database.Database
  readonly #statements = new Map<string, Database.Statement>()

  constructor(db: Database.Database) {
    this.#db = db
  }

  transaction(work: () => void): void {
    try {
      this.#run('BEGIN IMMEDIATE')
      work()
      this.#run('COMMIT')
    } catch (error) {
      // A statement that failed is not reset, and would fail again.
      this.#statements.clear()
      if (this.#db.inTransaction) this.#db.exec('ROLLBACK')
      throw error
    }
  }

  /** Moves the write-ahead log into the file and empties it. */
  checkpoint(): void {
    this.#db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }

  lastNumber(): number {
    const sql = 'SELECT max((SELECT ifnull(max(n), 0) FROM runs), ifnull(max(n), 0)) FROM erased'
    return this.#all<[number]>(sql)[0]![0]
  }

  insert({ n, epoch, header, state, signals }: Row, request: RunRequest): void {
    this.#run('INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', [
      n,
      header.id,
      indexed(header.user),
      header.agent_id,
      indexed(header.session_id),
      header.parent?.id ?? null,
      JSON.stringify(header),
      ...changing(epoch, state, signals),
    ])
    this.#insertChunk(n, 0, JSON.stringify(request))
    this.#indexTracebacks(n, state)
  }

  update({ n, epoch, state, signals }: Row): void {
    this.#run(
      'UPDATE runs SET status = ?, epoch = ?, cache_key = ?, state = ?, signals = ? WHERE n = ?',
      [...changing(epoch, state, signals), n],
    )
    this.#indexTracebacks(n, state)
  }

  append(n: number, entries: readonly Entry[]): void {
    for (const [last, body] of toChunks(entries)) this.#insertChunk(n, last, body)
  }

  find(id: string): Row | undefined {
    return this.#rows('WHERE id = ?', [id])[0]
  }

  live(): Row[] {
    return this.#rows(
      "INDEXED BY runs_by_status WHERE status != 'completed' AND status IN ('queued', 'running', 'input_required')",
    ).sort((a, b) => a.n - b.n)
  }

  cached(key: string): Row | undefined {
    return this.#rows("WHERE cache_key = ? ORDER BY state ->> 'ended_at' DESC, n DESC LIMIT 1", [
      key,
    ])[0]
  }

  oldest(after: number, limit: number): Row[] {
    return this.#rows('WHERE n > ? ORDER BY n LIMIT ?', [after, limit])
  }

  list(filter: RunFilter, before: number): Row[] {
    const unusual = filter.status !== undefined && filter.status !== 'completed'
    // The most selective filter first: it chooses the index.
    const tests: [column: string, value: Value, index?: string][] = [
      ['parent_id', filter.parent_id ?? null, 'runs_by_parent'],
      ['session_id', indexed(filter.session_id), 'runs_by_session'],
      ['status', filter.status ?? null, unusual ? 'runs_by_status' : undefined],
      ['user', indexed(filter.user), 'runs_by_user'],
      ['agent_id', filter.agent_id ?? null, 'runs_by_agent'],
    ]
    const given = tests.filter(([, value]) => value !== null)
    const values = [before, ...given.map(([, value]) => value)]
    const index = given.find(([, , name]) => name)?.[2]
    let access = index ? `INDEXED BY ${index}` : ''
    const where = ['n < ?', ...given.map(([column]) => `${column} = ?`)]
    if (unusual) where.push("status != 'completed'")
    if (filter.traceback_id !== undefined) {
      // Leaves the planner only the primary key, and so the few rows that the id names.
      access = 'NOT INDEXED'
      where.push('n IN (SELECT n FROM tracebacks WHERE id = ?)')
      values.push(filter.traceback_id)
    }
    return this.#rows(`${access} WHERE ${where.join(' AND ')} ORDER BY n DESC LIMIT ?`, [
      ...values,
      filter.limit,
    ])
  }

  request(n: number): RunRequest {
    const [row] = this.#all<[string]>(`SELECT body FROM chunks WHERE key = ${KEY}`, [n, 0])
    return JSON.parse(row![0]) as RunRequest
  }

  read(n: number, after: number): Entry[] {
    const through = this.#chunksWithin(n, after, PAGE_BYTES, PAGE_CHUNKS).seq
    const chunks = this.#all<[number, string]>(
      `SELECT key & 1048575, body FROM chunks WHERE key > ${KEY} AND key <= (?1 << 20) + CAST(?3 AS INTEGER) ORDER BY key`,
      [n, after, through],
    )
    return chunks.flatMap((chunk) => fromChunk(chunk, after))
  }

  /** The run is gone at once. `purge` removes its chunks. */
  erase(n: number): void {
    this.#run('DELETE FROM runs WHERE n = ?', [n])
    this.#run('DELETE FROM tracebacks WHERE n = ?', [n])
    this.#run('INSERT OR IGNORE INTO erased VALUES (?)', [n])
  }

  /** Removes a bounded amount of what erased runs left. Returns false once nothing is left. */
  purge(): boolean {
    let [bytes, chunks] = [PURGE_BYTES, PURGE_CHUNKS]
    const runs = this.#all<[number]>('SELECT n FROM erased LIMIT 100')
    for (const [n] of runs) {
      const taken = this.#chunksWithin(n, -1, bytes, chunks)
      this.#run(`DELETE FROM chunks WHERE key >= (?1 << 20) AND key <= ${KEY}`, [n, taken.seq])
      bytes -= taken.bytes
      chunks -= taken.count
      if (bytes <= 0 || chunks <= 0) break
      this.#run('DELETE FROM erased WHERE n = ?', [n])
    }
    return runs.length > 0
  }

  note(key: string): string | undefined {
    return this.#all<[string]>('SELECT value FROM notes WHERE key = ?', [key])[0]?.[0]
  }

  notes(kind: string): [key: string, value: string][] {
    return this.#all("SELECT key, value FROM notes WHERE key > ?1 || ':' AND key < ?1 || ';'", [
      kind,
    ])
  }

  /** Sets a note, or removes it if there is no value. */
  setNote(key: string, value: string | undefined): void {
    if (value === undefined) this.#run('DELETE FROM notes WHERE key = ?', [key])
    else this.#run('INSERT OR REPLACE INTO notes VALUES (?, ?)', [key, value])
  }

  /** How far a run's chunks after `after` go before they use up a budget. Reads no bodies. */
  #chunksWithin(n: number, after: number, maxBytes: number, maxCount: number) {
    const sizes = this.#all<[number, number]>(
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
      if (id) this.#run('INSERT OR IGNORE INTO tracebacks VALUES (?, ?)', [n, id])
    }
  }

  #insertChunk(n: number, seq: number, body: string): void {
    this.#run(`INSERT INTO chunks VALUES (${KEY}, ?3)`, [n, seq, body])
  }

  #rows(clauses: string, values?: Value[]): Row[] {
    return this.#all<RawRow>(`${ROW} ${clauses}`, values).map(toRow)
  }

  #run(sql: string, values: Value[] = []): void {
    this.#statement(sql, false).run(values)
  }

  #all<Columns>(sql: string, values: Value[] = []): Columns[] {
    return this.#statement(sql, true).all(values) as Columns[]
  }

  #statement(sql: string, reads: boolean): Database.Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = reads ? this.#db.prepare(sql).raw() : this.#db.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }
}

function changing(epoch: number, state: RunState, signals: Signals): Value[] {
  return [
    state.status,
    epoch,
    state.cache_key ?? null,
    JSON.stringify(state),
    JSON.stringify(signals),
  ]
}
