import { setImmediate as nextTurn } from 'node:timers/promises'
import { messageOf, refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { throughOutage } from '../../retry.js'
import {
  hasEnded,
  type Entry,
  type RunRequest,
  type RunState,
  type Signals,
} from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import { gapAfter } from '../chunks.js'
import type { Numbered } from '../paging.js'
import { Pending, refusedWrite } from '../pending.js'
import type { Lease, OutboxMessage, QueueWorker, RunStore } from '../store.js'
import type { SharedConnection } from './connection.js'
import type { SharedOutbox } from './outbox.js'

const BATCH_CHARS = 1024 * 1024

/** What the store gives for a lease. Only a small request comes with it. */
export interface Taken {
  run: Numbered
  epoch: number
  request?: string | null
}

export interface LeaseParts {
  connection: SharedConnection
  runs: Pick<RunStore, 'request'>
  outbox: SharedOutbox
  log: Log
}

/** Sends one write, and may be called again. Gives false if the lease is void. */
export type Send = () => Promise<boolean>

/** `done`: the run has ended or been released. `left`: this gateway is stopping. */
type Ending = 'done' | 'lost' | 'left'

/** The commits that go to the store in one write. */
export class Batch extends Pending {
  readonly entries: Entry[] = []
  readonly outbox: OutboxMessage[] = []
  readonly steps: string[] = []
  chars = 0
  state!: RunState
  release = false
}

/** A lease from a shared store. It has one write under way at a time, and gathers the next. */
export abstract class SharedLease implements Lease {
  readonly run: Numbered
  readonly epoch: number
  readonly slot: boolean
  onSignal?: Lease['onSignal']
  onCallback?: Lease['onCallback']
  onLost?: Lease['onLost']
  readonly over: Promise<Ending>
  readonly #parts: LeaseParts
  readonly #worker?: QueueWorker
  readonly #batches: Batch[] = []
  #finish!: (how: Ending) => void
  #smallRequest?: string | null
  #state: RunState
  /** As of the last write. */
  #written: RunState
  #open = true
  #serial = 0
  #writing?: Promise<void>

  constructor(
    { run, epoch, request }: Taken,
    slot: boolean,
    parts: LeaseParts,
    worker?: QueueWorker,
  ) {
    this.run = run
    this.epoch = epoch
    this.slot = slot
    this.over = new Promise((resolve) => (this.#finish = resolve))
    this.#smallRequest = request
    this.#state = this.#written = run.state
    this.#parts = parts
    this.#worker = worker
  }

  async request(): Promise<RunRequest> {
    const text = this.#smallRequest
    this.#smallRequest = undefined
    if (text) return JSON.parse(text) as RunRequest
    const request = await this.#parts.runs.request(this.run.header)
    if (request) return request
    this.lose()
    throw refusal('unknown_run', `The store no longer has run ${this.run.header.id}.`)
  }

  commit(
    entries: readonly Entry[],
    state: RunState,
    outbox: readonly OutboxMessage[] = [],
    steps: readonly string[] = [],
  ): Promise<void> {
    if (!this.#open) return refusedWrite(`epoch ${this.epoch} no longer holds the run`)
    const gap = gapAfter(this.#state, entries, state, steps)
    if (gap) return refusedWrite(gap)
    this.#state = state
    this.#open = !hasEnded({ state })
    const batch = this.#batch()
    for (const entry of entries) {
      batch.entries.push(entry)
      batch.chars += entry.json.length
    }
    for (const record of steps) {
      batch.steps.push(record)
      batch.chars += record.length
    }
    batch.outbox.push(...outbox)
    return batch.promise
  }

  release(): void {
    if (!this.#open) return
    this.#open = false
    this.#batch().release = true
  }

  /** Another gateway has leased the run, or the store has lost it. */
  lose(): void {
    // Otherwise the last write is under way, and its reply says whether it came in time.
    if (this.#open) this.#void('lost')
  }

  /** The gateway is stopping. */
  async leave(): Promise<void> {
    this.#open = false
    await this.#writing
    this.#finish('left')
  }

  /** `serial` counts the lease's writes from 1, and `before` is the state as of the last one. */
  protected abstract prepare(batch: Batch, serial: number, before: RunState): Send

  /** Only the store knows which signals the run has by the time that it is released. */
  protected placesOnRelease<Time>(state: RunState, toTime: (time: number) => Time) {
    const placeWith = (signals: Signals) => {
      const { ready_at, due_at, ...place } = placeOf({ header: this.run.header, state, signals })
      return { ...place, ready_at: toTime(ready_at), due_at: toTime(due_at) }
    }
    return {
      agent: state.agent_id,
      nudges_seen: state.nudges_seen ?? 0,
      if_cancelled: placeWith({ cancel: {} }),
      if_nudged: placeWith({ nudges: Infinity }),
      otherwise: placeWith({}),
    }
  }

  #batch(): Batch {
    let batch = this.#batches.at(-1)
    if (!batch || batch.chars >= BATCH_CHARS) this.#batches.push((batch = new Batch()))
    batch.state = this.#state
    this.#writing ??= this.#writeAll()
    return batch
  }

  async #writeAll(): Promise<void> {
    await nextTurn()
    for (let batch; (batch = this.#batches.shift());) {
      if (!(await this.#write(batch))) {
        this.#batches.push(batch)
        this.#void(this.#parts.connection.closed ? 'left' : 'lost')
        break
      }
      batch.resolve()
      for (const message of batch.outbox) this.#parts.outbox.claimed(message)
      if (!batch.release && !hasEnded(batch)) continue
      this.#finish('done')
      this.#worker?.left(this.run.state.agent_id)
      if (batch.release) this.#worker?.queued(batch.state.agent_id)
    }
    this.#writing = undefined
  }

  /** Keeps trying while the store fails. Gives false if the lease is void, or the store has closed. */
  async #write(batch: Batch): Promise<boolean> {
    const { connection, log } = this.#parts
    const { id } = this.run.header
    const send = this.prepare(batch, ++this.#serial, this.#written)
    this.#written = batch.state
    let logged = false
    const write = () =>
      send().catch((error: Error) => {
        // An outage has its own line in the log, and does not need one for each run.
        if (!logged && !connection.failure) {
          logged = true
          const about = { paperclip_id: id, cause: messageOf(error.cause) }
          log.warn(about, 'a write to the store failed, and is being tried again')
        }
        throw error
      })
    return throughOutage(write, () => !connection.closed).catch(() => false)
  }

  #void(how: 'lost' | 'left'): void {
    this.#open = false
    const error = new Error(`The store refused a write: epoch ${this.epoch} has lost the run.`)
    const { onLost } = this
    // A write that was under way when the lease was lost finds that out once more.
    this.onLost = undefined
    onLost?.()
    for (const batch of this.#batches.splice(0)) batch.reject(error)
    this.#finish(how)
  }
}
