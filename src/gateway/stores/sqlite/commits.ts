import { refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { Pending } from '../pending.js'
import { explain } from './database.js'
import type { LiveRun } from './live-run.js'
import type { Tables } from './tables.js'

const RETRY_MS = 250

export interface CommitHooks {
  committed(runs: Iterable<LiveRun>): void
  /** A new run could not be stored, and never will be. */
  dropped(run: LiveRun): void
  failed(error: Error): void
}

/**
 * Writes all the changes of one turn of the event loop in one transaction. If that fails, new runs
 * are dropped, and the changes to stored runs are kept and tried again.
 */
export class Commits {
  /** Why the store is failing, until a commit succeeds. */
  failure?: Error
  readonly #tables: Tables
  readonly #log: Log
  readonly #hooks: CommitHooks
  #runs = new Set<LiveRun>()
  readonly #notes = new Map<string, string | undefined>()
  #next = new Pending()
  #eventual = new Pending()
  #scheduled = false
  #closed = false

  constructor(tables: Tables, log: Log, hooks: CommitHooks) {
    this.#tables = tables
    this.#log = log
    this.#hooks = hooks
  }

  /** Settles with the next commit. */
  get next(): Promise<void> {
    return this.#next.promise
  }

  /** Resolves with the next commit that succeeds. */
  get eventual(): Promise<void> {
    return this.#eventual.promise
  }

  run(run: LiveRun): void {
    this.#runs.add(run)
    this.#schedule()
  }

  note(key: string, value: string | undefined): void {
    this.#notes.set(key, value)
    this.#schedule()
  }

  /** The value that a note is about to get. */
  unwritten(key: string): string | undefined {
    return this.#notes.get(key)
  }

  close(): void {
    this.#commit()
    this.#closed = true
    this.failure = refusal('overloaded', 'The gateway is stopping. Try again shortly.')
    this.#next.reject(this.failure)
    this.#eventual.reject(this.failure)
  }

  #schedule(): void {
    if (this.#scheduled) return
    this.#scheduled = true
    if (this.failure) setTimeout(() => this.#commit(), RETRY_MS).unref()
    else setImmediate(() => this.#commit())
  }

  #commit(): void {
    if (this.#closed) return
    this.#scheduled = false
    const [runs, next] = [this.#runs, this.#next]
    this.#next = new Pending()
    try {
      this.#tables.transaction(() => this.#write())
    } catch (cause) {
      return this.#fail(cause, next)
    }
    if (this.failure) this.#log.info('the store works again')
    this.failure = undefined
    this.#runs = new Set()
    this.#notes.clear()
    this.#eventual.resolve()
    this.#eventual = new Pending()
    next.resolve()
    this.#hooks.committed(runs)
  }

  #write(): void {
    for (const run of this.#runs) {
      if (run.durable) this.#tables.update(run)
      else this.#tables.insert(run, run.request!)
      this.#tables.append(run.n, run.unwritten)
    }
    for (const [key, value] of this.#notes) this.#tables.setNote(key, value)
  }

  #fail(cause: unknown, next: Pending): void {
    const { what, advice } = explain(cause)
    if (!this.failure) this.#log.error({ err: cause }, `The store is failing: ${what}. ${advice}`)
    this.failure = refusal(
      'overloaded',
      `The gateway's store is failing: ${what}. Try again later.`,
    )
    for (const run of this.#runs) {
      if (run.durable) continue
      this.#runs.delete(run)
      this.#hooks.dropped(run)
    }
    next.reject(this.failure)
    this.#hooks.failed(this.failure)
    // Something must be written to learn that the store works again.
    this.note('probe', String(Date.now()))
  }
}
