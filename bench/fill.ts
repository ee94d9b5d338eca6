/** Writes many runs into a SQLite store, through the store's own code. */
import { randomUUID } from 'node:crypto'
import { closeSync, fsyncSync, openSync } from 'node:fs'
import Database from 'libsql'
import { ActivityCounts } from '../src/gateway/activity/counts.js'
import { createLog } from '../src/gateway/log.js'
import { toEntry } from '../src/gateway/runs/machine/entries.js'
import type { Entry, RunHeader, RunState } from '../src/gateway/runs/run.js'
import { Batch } from '../src/gateway/stores/sqlite/batch.js'
import { checkFormat, migrate } from '../src/gateway/stores/sqlite/migrations.js'
import { Statements } from '../src/gateway/stores/sqlite/statements.js'
import { Tables } from '../src/gateway/stores/sqlite/tables.js'
import { withStore } from './fill-conversations.js'

const HOUR_MS = 60 * 60 * 1000
/** Inside the default retention of seven days. */
export const SPAN_MS = 6 * 24 * HOUR_MS
export const [USERS, AGENTS, RUNS_A_SESSION] = [7, 5, 10]
/** After so many runs, their users, agents and statuses repeat. */
export const PERIOD = USERS * 13 * RUNS_A_SESSION
const RUNS_A_COMMIT = 20_000
const FAILURE_CODES = ['agent_error', 'timeout']

/** Of each 13 sessions, the runs of one failed, and those of another were cancelled. */
const statusOf = (index: number): 'completed' | 'failed' | 'cancelled' =>
  (['failed', 'cancelled'] as const)[Math.floor(index / RUNS_A_SESSION) % 13] ?? 'completed'

/**
 * The ended run that follows those with these ids. A session's runs have one user and one status, and
 * its first is the parent of the next four. Each run has `started`, a `delta` and its ending.
 */
function nextRun(ids: readonly string[], created_at: number) {
  const index = ids.length
  const [session, place] = [Math.floor(index / RUNS_A_SESSION), index % RUNS_A_SESSION]
  const [id, agent_id, status] = [`pc-${randomUUID()}`, `agent-${index % AGENTS}`, statusOf(index)]
  const header: RunHeader = {
    id,
    user: `user-${session % USERS}`,
    scopes: [],
    agent_id,
    action: 'echo',
    priority: 'normal',
    timeout_ms: 30_000,
    created_at,
    session_id: `session-${session}`,
    parent: place > 0 && place < 5 ? { id: ids[index - place]!, attempt: 1, depth: 1 } : undefined,
  }
  const traceback_id = status === 'completed' ? undefined : `tb-${id.slice(3)}`
  const code = status === 'failed' ? FAILURE_CODES[place % FAILURE_CODES.length] : undefined
  const state: RunState = {
    status,
    last_seq: 0,
    journal_bytes: 0,
    attempt: 1,
    agent_id,
    fallbacks_used: 0,
    due_at: created_at + header.timeout_ms,
    ended_at: created_at + 5,
    failure_code: code,
    past: [{ agent_id, handshake_ms: 1, traceback_id }],
  }
  const text = `run ${index}`
  const ending = {
    completed: { status: 'success', data: { text }, metadata: { paperclip_id: id } },
    failed: { code, error: text, retryable: false, traceback_id },
    cancelled: { reason: text },
  }[status]
  const events = Object.entries({ started: {}, delta: { text }, [status]: ending })
  const entries = events.map(([event, payload]): Entry => {
    const entry = toEntry(id, state, event, payload, created_at)
    state.last_seq = entry.seq
    state.journal_bytes += Buffer.byteLength(entry.json)
    return entry
  })
  const request = { input: { text }, context: { session_id: header.session_id }, injected: {} }
  return { header, state, request, entries }
}

/** The first `PERIOD` runs, all begun at `start`. Each later run is like one of them. */
export function modelRuns(start: number) {
  const ids: string[] = []
  return Array.from({ length: PERIOD }, () => {
    const run = nextRun(ids, start)
    ids.push(run.header.id)
    return run
  })
}

const timeOf = (index: number, count: number, start: number): number =>
  start + Math.floor((index / count) * SPAN_MS)

/** Counts the runs for the console's charts, in a store of any kind. */
export function fillCounts(settings: object, count: number, start: number): Promise<void> {
  return withStore(settings, async (store) => {
    const [models, log] = [modelRuns(start), createLog('error')]
    // An hour at a time: one write of everything would outlast a shared store's heartbeat.
    for (let index = 0, until = start + HOUR_MS; index < count; until += HOUR_MS) {
      const counts = new ActivityCounts(store, log)
      for (; index < count && timeOf(index, count, start) < until; index++) {
        const { header, state } = models[index % PERIOD]!
        const created_at = timeOf(index, count, start)
        const ended_at = created_at + state.ended_at! - start
        counts.ended({ header: { ...header, created_at }, state: { ...state, ended_at } })
      }
      await counts.stop()
    }
    // A store that has grown over six days has been swept of its old counts.
    await store.counters.sweep(Date.now())
  })
}

/** Writes six days of such runs, and gives their ids, oldest first. */
export async function fill(path: string, count: number): Promise<string[]> {
  const ids: string[] = []
  const start = Date.now() - SPAN_MS
  writeRuns(path, count, () => (batch, index) => {
    const { header, state, request, entries } = nextRun(ids, timeOf(index, count, start))
    batch.insert({ n: ids.push(header.id), epoch: 1, header, state, signals: {} }, request)
    batch.append(ids.length, entries)
  })
  await fillCounts({ path }, count, start)
  return ids
}

/** Adds `count` copies of these runs, each in turn, with their journals and steps. Gives the new ids. */
export function copyRuns(path: string, models: string[], count: number): string[] {
  const ids: string[] = []
  writeRuns(path, count, (tables) => {
    const last = tables.lastNumber()
    const stored = models.map((id) => {
      const row = tables.find(id)!
      const [entries, steps] = [tables.read(row.n, 0), tables.steps(row.n, 0)]
      return { row, entries, steps, request: tables.request(row.n) }
    })
    return (batch, index) => {
      const { row, entries, steps, request } = stored[index % stored.length]!
      const id = `pc-${randomUUID()}`
      const copy = { ...row, n: last + ids.push(id), header: { ...row.header, id } }
      const renamed = entries.map((one) => ({ ...one, json: one.json.replace(row.header.id, id) }))
      batch.insert(copy, request)
      batch.append(copy.n, renamed)
      batch.appendSteps(copy, steps)
    }
  })
  return ids
}

type Add = (batch: Batch, index: number) => void

function writeRuns(path: string, count: number, prepare: (tables: Tables) => Add): void {
  const db = new Database(path)
  const sql = new Statements(db)
  migrate(sql, checkFormat(sql, path))
  // For this connection only: the gateway that opens the file later has its usual settings.
  sql.script('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000')
  const write = Batch.writer(sql)
  const add = prepare(new Tables(sql))
  for (let index = 0; index < count;) {
    const end = Math.min(count, index + RUNS_A_COMMIT)
    const batch = new Batch()
    while (index < end) add(batch, index++)
    sql.transaction(() => write(batch))
  }
  sql.script('PRAGMA journal_mode = WAL')
  db.close()
  // Or the first checkpoint would wait for all of this to reach the disk.
  const written = openSync(path, 'r+')
  fsyncSync(written)
  closeSync(written)
}
