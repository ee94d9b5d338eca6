import { setImmediate as nextTurn } from 'node:timers/promises'
import { refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import type { Callback } from '../../backends/backend.js'
import {
  hasEnded,
  isSameRun,
  type AnswerSignal,
  type CancelSignal,
  type Entry,
  type Run,
  type RunKey,
  type RunRequest,
  type Signals,
} from '../../runs/run.js'
import type { Debt, Limit, Listener, NewRun, RunFilter, Store, Worker } from '../wide-store.js'
import { StartupError } from '../../startup-error.js'
import { Listeners } from '../listeners.js'
import { pageOf } from '../paging.js'
import { DEBT, SqliteLease, type Parts } from './lease.js'
import { Commits } from './commits.js'
import { explain, openDatabase, type OpenDatabase } from './database.js'
import { EarlyCancels } from './early-cancels.js'
import { Line } from './line.js'
import type { LiveRun } from './live-run.js'
import { Tables } from './tables.js'

const SWEEP_STEP = 100

export function openSqliteStore(path: string, sync: 'normal' | 'full', log: Log): Store {
  const file = openDatabase(path, sync)
  try {
    return new SqliteStore(file, log)
  } catch (cause) {
    file.close()
    const { what, advice } = explain(cause)
    throw new StartupError(`The store ${path} cannot be read: ${what}. ${advice}`, { cause })
  }
}

/** The embedded store. One gateway owns the file, so live runs and their line stay in memory too. */
class SqliteStore implements Store {
  readonly #file: OpenDatabase
  readonly #parts: Parts
  readonly #earlyCancels: EarlyCancels
  readonly #listeners = new Listeners()
  readonly #live = new Map<string, LiveRun>()
  #worker?: Worker
  #lastNumber: number
  #closed = false

  constructor(file: OpenDatabase, log: Log) {
    const tables = new Tables(file.db)
    const line = new Line((run, slot) =>
      this.#worker!.take(new SqliteLease(run, slot, this.#parts)),
    )
    const commits = new Commits(tables, log, {
      committed: (runs) => this.#committed(runs),
      dropped: (run) => this.#dropped(run),
      failed: (error) => this.#listeners.trouble(error),
    })
    this.#file = file
    this.#parts = { tables, commits, line }
    this.#earlyCancels = new EarlyCancels(tables, commits)
    this.#lastNumber = tables.lastNumber()
    for (const row of tables.live()) {
      this.#live.set(row.header.id, { ...row, durable: row, unwritten: [] })
    }
  }

  get healthy(): boolean {
    return !this.#parts.commits.failure
  }

  async work(worker: Worker): Promise<void> {
    const { tables, commits, line } = this.#parts
    this.#worker = worker
    for (const run of [...this.#live.values()]) line.join(run)
    line.setOpen(true)
    for (const [key, text] of tables.notes(DEBT)) {
      void worker
        .settle(JSON.parse(text) as Debt)
        .then((paid) => paid && commits.note(key, undefined))
    }
  }

  async pause(): Promise<void> {
    this.#parts.line.setOpen(false)
  }

  async setLimits(limits: ReadonlyMap<string, Limit>): Promise<void> {
    this.#parts.line.setLimits(limits)
  }

  async create(run: NewRun): Promise<'accepted' | 'deferred' | 'exists' | 'full'> {
    const { commits, line } = this.#parts
    const { header, request } = run
    const twin = this.#live.get(header.id)
    if (twin && !twin.durable) await commits.next
    if (twin || (!run.fresh && this.#use((tables) => tables.has(header.id)))) return 'exists'
    if (commits.failure) throw commits.failure
    if (this.#live.size >= run.maxLiveRuns) return 'full'

    const cancel = this.#earlyCancels.take(header.id, header.user)
    const deferred = cancel || line.hasRoom(header) ? undefined : run.deferred()
    const live: LiveRun = {
      n: ++this.#lastNumber,
      epoch: 0,
      header,
      state: deferred?.state ?? run.state,
      signals: { cancel },
      request,
      unwritten: deferred ? [deferred.entry] : [],
    }
    this.#live.set(header.id, live)
    commits.run(live)
    // Handed over before the commit, so that the run and its first attempt share one.
    line.join(live)
    await commits.next
    return deferred ? 'deferred' : 'accepted'
  }

  async cancel(key: RunKey, cancel: CancelSignal): Promise<void> {
    const live = this.#liveRun(key)
    if (!live || live.signals.cancel) return
    const stored = this.#signal(live, { cancel })
    this.#parts.line.expedite(live)
    await stored
  }

  async cancelEarly(id: string, user: string, signal: CancelSignal): Promise<void> {
    this.#earlyCancels.add(id, user, signal)
    await this.#parts.commits.next
  }

  async answer(key: RunKey, answer: AnswerSignal): Promise<AnswerSignal | undefined> {
    const live = this.#liveRun(key)
    if (!live) {
      const ended = await this.get(key.id)
      return ended && isSameRun(ended.header, key) ? ended.signals.answer : undefined
    }
    const earlier = live.signals.answer
    const stands = earlier && earlier.seq >= answer.seq ? earlier : answer
    await this.#signal(live, { answer: stands })
    return stands
  }

  async callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    this.#live.get(id)?.lease?.onCallback?.(attempt, callback)
  }

  async get(id: string): Promise<Run | undefined> {
    const live = this.#live.get(id)
    return live ? live.durable : this.#use((tables) => tables.find(id))
  }

  async request(key: RunKey): Promise<RunRequest | undefined> {
    const n = this.#numberOf(key)
    return n === undefined ? undefined : this.#use((tables) => tables.request(n))
  }

  async read(key: RunKey, after: number): Promise<Entry[]> {
    const n = this.#numberOf(key)
    return n === undefined ? [] : this.#use((tables) => tables.read(n, after))
  }

  async list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    return pageOf(filter, (one, before) => this.#use((tables) => tables.list(one, before)))
  }

  async cached(key: string): Promise<Run | undefined> {
    return this.#use((tables) => tables.cached(key))
  }

  async load(): Promise<Map<string, { waiting: number; active: number }>> {
    return this.#parts.line.load()
  }

  subscribe(id: string | undefined, listener: Listener): () => void {
    return this.#listeners.add(id, listener)
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    await this.#erase(
      keys.flatMap((key) => (this.#liveRun(key) ? [] : (this.#numberOf(key) ?? []))),
    )
    // Until now, the write-ahead log still held what was erased.
    this.#use((tables) => tables.checkpoint())
  }

  async sweep(time: number): Promise<void> {
    this.#earlyCancels.expire()
    // A run ends after it is created, so only the oldest rows need a look, and no index.
    for (let after = 0, more = true; more; await nextTurn()) {
      const rows = this.#use((tables) => tables.oldest(after, SWEEP_STEP))
      await this.#erase(rows.filter(([, , ended_at]) => (ended_at ?? time) < time).map(([n]) => n))
      const [last = after, created_at = time] = rows.at(-1) ?? []
      more = rows.length === SWEEP_STEP && created_at < time
      after = last
    }
  }

  async getValue(key: string): Promise<string | undefined> {
    return this.#use((tables) => tables.note(`value:${key}`))
  }

  async setValue(key: string, value: string, existing: 'keep' | 'replace'): Promise<string> {
    const { commits } = this.#parts
    const name = `value:${key}`
    const unwritten = commits.unwritten(name)
    const earlier = unwritten ?? this.#use((tables) => tables.note(name))
    const stands = existing === 'keep' ? (earlier ?? value) : value
    if (stands === earlier && unwritten === undefined) return stands
    commits.note(name, stands)
    await commits.next
    return stands
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#parts.line.close()
    this.#parts.commits.close()
    this.#closed = true
    this.#listeners.trouble(this.#parts.commits.failure!)
    try {
      // Leaves one file that holds everything, fit to be copied.
      this.#parts.tables.checkpoint()
    } catch {
      // The write-ahead log is as durable; the next gateway reads it.
    }
    this.#file.close()
  }

  #signal(live: LiveRun, signal: Signals): Promise<void> {
    live.signals = { ...live.signals, ...signal }
    this.#parts.commits.run(live)
    live.lease?.onSignal?.(live.signals)
    return this.#parts.commits.next
  }

  #committed(runs: Iterable<LiveRun>): void {
    const news = Array.from(runs, (live) => {
      const { header, state, signals, unwritten } = live
      live.durable = { header, state, signals }
      live.request = undefined
      live.unwritten = []
      if (hasEnded(live)) this.#live.delete(header.id)
      return [header, unwritten] as const
    })
    // Only now, or what a listener writes to another of these runs would pass for stored.
    for (const [header, entries] of news) this.#listeners.announce(header, entries)
  }

  #dropped(live: LiveRun): void {
    const { lease } = live
    live.lease = undefined
    this.#live.delete(live.header.id)
    lease?.onLost?.()
    this.#parts.line.leave(live)
  }

  async #erase(numbers: readonly number[]): Promise<void> {
    const write = (work: (tables: Tables) => void): void =>
      this.#use((tables) => tables.transaction(() => work(tables)))
    let more = false
    write((tables) => {
      for (const n of numbers) tables.erase(n)
      more = tables.purge()
    })
    while (more) {
      await nextTurn()
      write((tables) => (more = tables.purge()))
    }
  }

  #liveRun(key: RunKey): LiveRun | undefined {
    const live = this.#live.get(key.id)
    return live && isSameRun(live.header, key) ? live : undefined
  }

  #numberOf(key: RunKey): number | undefined {
    const live = this.#liveRun(key)
    return live?.durable ? live.n : this.#use((tables) => tables.numberOf(key))
  }

  /** Uses the file outside a batch, and turns its failures into `overloaded`. */
  #use<Result>(use: (tables: Tables) => Result): Result {
    if (this.#closed) throw this.#parts.commits.failure!
    try {
      return use(this.#parts.tables)
    } catch (cause) {
      const message = `The gateway's store is failing: ${explain(cause).what}. Try again later.`
      throw refusal('overloaded', message, { cause })
    }
  }
}
