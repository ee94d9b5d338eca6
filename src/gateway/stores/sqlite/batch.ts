/**
 * The rows of one commit. A call into the driver and each value that it binds cost about as much as
 * SQLite's own work, so rows share statements, and an update names only what has changed.
 */
import type { Entry, RunRequest, RunState } from '../../runs/run.js'
import { toChunks } from '../chunks.js'
import { indexed } from './listing.js'
import type { Statements, Value } from './statements.js'
import type { Row } from './tables.js'

/** A longer chunk gets a statement that keeps no copy of it. */
const LARGE_CHARS = 16 * 1024
/** About what a run's other columns and its index entries take. */
const RUN_BYTES = 400

const SET_STATE = 'UPDATE OR FAIL runs SET state = ? WHERE n = ?'
const SET_STATUS = 'UPDATE OR FAIL runs SET status = ?, ended_at = ?, state = ? WHERE n = ?'
const SET_ALL =
  'UPDATE OR FAIL runs SET status = ?, epoch = ?, ended_at = ?, cache_key = ?, state = ?, signals = ? WHERE n = ?'

export class Batch {
  /** About how many bytes it adds to the file. */
  size = 0
  readonly #runs: Value[] = []
  readonly #chunks: Value[] = []
  readonly #large: [insert: string, row: Value[]][] = []
  readonly #others: [sql: string, values: Value[]][] = []

  /** Gives the function that writes a batch. Its caller supplies the transaction. */
  static writer(sql: Statements): (batch: Batch) => void {
    const [insertRuns, insertChunks] = [sql.inserter('runs', 15), sql.inserter('chunks', 2)]
    return (batch) => {
      for (const [text, values] of batch.#others) sql.run(text, values)
      insertRuns(batch.#runs)
      insertChunks(batch.#chunks)
      for (const [insert, row] of batch.#large) sql.runLarge(insert, row)
    }
  }

  insert({ n, epoch, header, state, signals }: Row, request: RunRequest): void {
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
      state.status,
      epoch,
      state.ended_at ?? null,
      state.cache_key ?? null,
      stateJson,
      JSON.stringify(signals),
      headerJson,
    )
    this.#chunk(n, 0, JSON.stringify(request))
    this.#indexTracebacks(n, state)
  }

  /** `stored` is what the file holds of the run. */
  update({ n, epoch, state, signals }: Row, stored: Row): void {
    const { status, ended_at = null, cache_key } = state
    const json = JSON.stringify(state)
    if (
      epoch !== stored.epoch ||
      signals !== stored.signals ||
      cache_key !== stored.state.cache_key
    ) {
      const values = [status, epoch, ended_at, cache_key ?? null, json, JSON.stringify(signals), n]
      this.#others.push([SET_ALL, values])
    } else if (status !== stored.state.status) {
      this.#others.push([SET_STATUS, [status, ended_at, json, n]])
    } else {
      this.#others.push([SET_STATE, [json, n]])
    }
    this.#indexTracebacks(n, state, stored.state)
  }

  append(n: number, entries: readonly Entry[]): void {
    for (const [last, body] of toChunks(entries)) this.#chunk(n, last, body)
  }

  answer(n: number, seq: number, json: string): void {
    this.size += Buffer.byteLength(json)
    this.#large.push(['INSERT OR REPLACE INTO answers', [n, seq, json]])
  }

  /** Sets a note, or removes it if there is no value. */
  note(key: string, value: string | undefined): void {
    this.size += key.length + (value?.length ?? 0)
    if (value === undefined) this.#others.push(['DELETE FROM notes WHERE key = ?', [key]])
    else this.#others.push(['INSERT OR REPLACE INTO notes VALUES (?, ?)', [key, value]])
  }

  #chunk(n: number, seq: number, body: string): void {
    const [key, large] = [chunkKey(n, seq), body.length > LARGE_CHARS]
    this.size += large ? Buffer.byteLength(body) : body.length
    if (large) this.#large.push(['INSERT INTO chunks', [key, body]])
    else this.#chunks.push(key, body)
  }

  #indexTracebacks(n: number, { past }: RunState, stored?: RunState): void {
    past?.forEach(({ traceback_id: id }, index) => {
      if (!id || id === stored?.past?.[index]?.traceback_id) return
      this.#others.push(['INSERT OR IGNORE INTO tracebacks VALUES (?, ?)', [n, id]])
    })
  }
}

/** Past the 2 ** 33rd run a double cannot hold the key. SQLite reads such a text as an integer. */
function chunkKey(n: number, seq: number): Value {
  const key = n * 2 ** 20 + seq
  return Number.isSafeInteger(key) ? key : String((BigInt(n) << 20n) + BigInt(seq))
}
