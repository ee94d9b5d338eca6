import type { Log } from '../../log.js'
import { hasEnded, type Signals } from '../../runs/run.js'
import { stopping } from '../../stopping.js'
import type { ConversationKey, NewTurn } from '../conversation-store.js'
import type { Listeners } from '../listeners.js'
import { Pending } from '../pending.js'
import type { OutboxMessage } from '../store.js'
import { isWebhook } from '../webhook-store.js'
import { Batch } from './batch.js'
import { explain, isBusy, storeFailing, throughLock } from './failures.js'
import type { StoreFile } from './file.js'
import type { LiveRun, LiveRuns } from './live-runs.js'

const RETRY_MS = 250

const nameOf = ({ conversation_id, user }: ConversationKey): string => `${conversation_id} ${user}`

/**
 * Writes all the changes of one turn of the event loop in one transaction. Another program's short
 * lock only delays it. If it fails, new runs are dropped, and all else is kept and tried again.
 */
export class Commits {
  /** Why the store is failing, until a commit succeeds. */
  failure?: Error
  /** Set by the queue, to hear that a new run could not be stored, and never will be. */
  onDropped?: (run: LiveRun) => void
  /** Set by the outbox, to hear of each message once it is durable. */
  onMessage?: (message: OutboxMessage) => void
  /** Set by the webhooks, for the same. */
  onWebhook?: (receiver: string) => void
  /** Set by the conversations, to hear of each new turn once it is durable. */
  onTurn?: (conversation: ConversationKey) => void

  readonly #file: StoreFile
  readonly #live: LiveRuns
  readonly #listeners: Listeners
  readonly #log: Log
  #runs = new Set<LiveRun>()
  readonly #notes = new Map<string, string | undefined>()
  /** By conversation. Each belongs to a new run, and is dropped with it. */
  readonly #turns = new Map<string, NewTurn>()
  #next = new Pending()
  #eventual = new Pending()
  #scheduled = false
  #closed = false

  constructor(file: StoreFile, live: LiveRuns, listeners: Listeners, log: Log) {
    this.#file = file
    this.#live = live
    this.#listeners = listeners
    this.#log = log
  }

  /** Settles with the next commit. */
  get next(): Promise<void> {
    return this.#next.promise
  }

  /** Resolves with the next commit that succeeds. */
  get eventual(): Promise<void> {
    return this.#eventual.promise
  }

  /** Stores whatever has changed in a run. */
  run(run: LiveRun): void {
    this.#runs.add(run)
    this.#schedule()
  }

  /** Stores the turn of a new run. A commit takes one turn of a conversation. */
  turn(turn: NewTurn): void {
    this.#turns.set(nameOf(turn.conversation), turn)
  }

  addsTurnTo(conversation: ConversationKey): boolean {
    return this.#turns.has(nameOf(conversation))
  }

  /** Stores a signal and tells the run's holder, whose own writes cannot overtake it. */
  signal(run: LiveRun, signal: Signals): Promise<void> {
    run.signals = { ...run.signals, ...signal }
    // A parked run stays in memory until its signal is stored.
    if (run.parked) this.#live.set(run.header.id, run)
    this.run(run)
    run.lease?.onSignal?.(run.signals)
    return this.next
  }

  /** Resolves once readers can see all that has happened to a run so far. */
  async written(run: LiveRun): Promise<void> {
    if (this.#runs.has(run)) await this.next
  }

  /** Sets a note, or removes it if there is no value. */
  note(key: string, value: string | undefined): void {
    this.#notes.set(key, value)
    this.#schedule()
  }

  /** What a note is about to become, if it is about to change. */
  unwritten(key: string): { value?: string } | undefined {
    return this.#notes.has(key) ? { value: this.#notes.get(key) } : undefined
  }

  async close(): Promise<void> {
    if (this.#runs.size + this.#notes.size > 0) await this.#commitThroughLock()
    this.#closed = true
    this.failure = stopping()
    this.#next.reject(this.failure)
    this.#eventual.reject(this.failure)
    this.#listeners.trouble(this.failure)
  }

  #schedule(): void {
    if (this.#scheduled) return
    this.#scheduled = true
    if (this.failure) setTimeout(() => this.#commit(), RETRY_MS).unref()
    else setImmediate(() => this.#commit())
  }

  #commit(): void {
    if (this.#closed) return
    try {
      this.#write()
    } catch (cause) {
      // A lock that has already made the store fail is not waited for again.
      if (isBusy(cause) && !this.failure) void this.#commitThroughLock()
      else this.#fail(cause)
      return
    }
    this.#succeed()
  }

  async #commitThroughLock(): Promise<void> {
    try {
      await throughLock(() => {
        if (this.#closed) return
        this.#write()
        this.#succeed()
      })
    } catch (cause) {
      this.#fail(cause)
    }
  }

  #write(): void {
    const batch = new Batch(this.#file.sweptTo)
    for (const [key, value] of this.#notes) batch.note(key, value)
    for (const run of this.#runs) {
      if (run.durable) batch.update(run, run.durable)
      else batch.insert(run, run.request!)
      batch.append(run.n, run.unwritten)
      if (run.steps) batch.appendSteps(run, run.steps)
      if (run.answer) batch.answer(run.n, run.answer.seq, run.answer.json)
      run.outbox?.forEach((it) => batch.message(it))
    }
    this.#turns.forEach((turn) => batch.turn(turn))
    this.#file.write(batch)
  }

  #succeed(): void {
    if (this.failure) this.#log.info('the store works again')
    const written = Array.from(this.#runs, (run) => {
      const { n, epoch, header, state, signals, parked, unwritten, outbox } = run
      run.durable = { n, epoch, header, state, signals, parked }
      run.unwritten = []
      run.request = run.answer = run.outbox = run.steps = undefined
      if (parked || hasEnded(run)) this.#live.delete(header.id)
      return { header, unwritten, outbox }
    })
    const turns = this.#turns.size > 0 ? [...this.#turns.values()] : undefined
    if (turns) this.#turns.clear()
    this.failure = undefined
    this.#scheduled = false
    this.#runs = new Set()
    this.#notes.clear()
    this.#eventual.resolve()
    this.#next.resolve()
    this.#eventual = new Pending()
    this.#next = new Pending()
    // Only now, or what a listener writes to another of these runs would pass for stored.
    for (const { header, unwritten, outbox } of written) {
      this.#listeners.announce(header, unwritten)
      outbox?.forEach((it) =>
        isWebhook(it) ? this.onWebhook?.(it.body.receiver) : this.onMessage?.(it),
      )
    }
    turns?.forEach(({ conversation }) => this.onTurn?.(conversation))
  }

  #fail(cause: unknown): void {
    const { what, advice } = explain(cause)
    if (!this.failure) this.#log.error({ err: cause }, `The store is failing: ${what}. ${advice}`)
    this.failure = storeFailing(cause)
    this.#scheduled = false
    this.#next.reject(this.failure)
    this.#next = new Pending()
    this.#turns.clear()
    for (const run of this.#runs) {
      if (run.durable) continue
      this.#runs.delete(run)
      this.#live.delete(run.header.id)
      this.onDropped?.(run)
    }
    this.#listeners.trouble(this.failure)
    // Something must be written to learn that the store works again.
    this.note('probe', String(Date.now()))
  }
}
