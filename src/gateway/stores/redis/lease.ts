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
import { gapAfter, toChunks, toStepChunks } from '../chunks.js'
import type { Numbered } from '../paging.js'
import { Pending, refusedWrite } from '../pending.js'
import type { Lease, OutboxMessage, QueueWorker } from '../store.js'
import { usageRecordOf } from '../usage-store.js'
import type { Argument, Connection } from './connection.js'
import type { RedisOutbox } from './outbox.js'
import { toRun, toScore, type Row } from './rows.js'
import type { RedisRuns } from './runs.js'
import { usageFacts } from './usage.js'

const BATCH_CHARS = 1024 * 1024

/** What the script gives for a lease. Only a small request comes with it. */
export type Taken = [row: Row, epoch: number, request?: string]

export interface Parts {
  connection: Connection
  runs: RedisRuns
  outbox: RedisOutbox
  log: Log
}

/** `done`: the run has ended or been released. `left`: this gateway is stopping. */
type Ending = 'done' | 'lost' | 'left'

/** The commits that go to Redis in one write. */
class Batch extends Pending {
  readonly entries: Entry[] = []
  readonly outbox: OutboxMessage[] = []
  readonly steps: string[] = []
  chars = 0
  state!: RunState
  release = false
}

export class RedisLease implements Lease {
  readonly run: Numbered
  readonly epoch: number
  readonly slot: boolean
  onSignal?: Lease['onSignal']
  onCallback?: Lease['onCallback']
  onLost?: Lease['onLost']
  readonly over: Promise<Ending>
  readonly #parts: Parts
  readonly #worker?: QueueWorker
  readonly #batches: Batch[] = []
  #finish!: (how: Ending) => void
  #smallRequest?: string
  #state: RunState
  /** As of the last write. */
  #spent: RunState['spent']
  #open = true
  #serial = 0
  #writing?: Promise<void>

  constructor([row, epoch, request]: Taken, slot: boolean, parts: Parts, worker?: QueueWorker) {
    this.run = toRun(row)
    this.epoch = epoch
    this.slot = slot
    this.over = new Promise((resolve) => (this.#finish = resolve))
    this.#smallRequest = request
    this.#state = this.run.state
    this.#spent = this.run.state.spent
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

  /** Another gateway has leased the run, or Redis has lost it. */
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

  /** Keeps trying while Redis fails. Gives false if the lease is void, or the store has closed. */
  async #write(batch: Batch): Promise<boolean> {
    const { connection, log } = this.#parts
    const { id } = this.run.header
    const values = [this.epoch, ++this.#serial, ...this.#argumentsFor(batch)]
    this.#spent = batch.state.spent
    let logged = false
    const write = () =>
      connection.script('write', id, Date.now(), ...values).catch((error: Error) => {
        // An outage has its own line in the log, and does not need one for each run.
        if (!logged && !connection.failure) {
          logged = true
          const about = { paperclip_id: id, cause: messageOf(error.cause) }
          log.warn(about, 'a write to the store failed, and is being tried again')
        }
        throw error
      })
    return (await throughOutage(write, () => !connection.closed).catch(() => 0)) === 1
  }

  #argumentsFor({ entries, state, outbox, steps, release }: Batch): Argument[] {
    const { indexes } = this.#parts.runs
    const { header, n } = this.run
    const placeWith = (signals: Signals) => {
      const { ready_at, due_at, ...place } = placeOf({ header, state, signals })
      return { ...place, ready_at: toScore(ready_at), due_at: toScore(due_at) }
    }
    const stepChunks = steps.length > 0 ? toStepChunks(steps, state) : []
    const spent = state.spent === this.#spent ? undefined : state.spent
    const facts = {
      created_at: String(header.created_at),
      status: state.status,
      status_stems: indexes.statusStems(header),
      indexes: indexes.byField('traceback_id', { header, state }),
      ended_at: state.ended_at,
      cache: state.cache_key && indexes.cache(state.cache_key),
      outbox: outbox.map((message) => [message.key, JSON.stringify(message)]),
      step_chunks: stepChunks.length,
      question: indexes.question({ n, header, state }),
      usage: spent && usageFacts(indexes, usageRecordOf(header, spent)),
      // Only Redis knows which signals the run has by the time that it is released.
      release: release && {
        agent: state.agent_id,
        nudges_seen: state.nudges_seen ?? 0,
        if_cancelled: placeWith({ cancel: {} }),
        if_nudged: placeWith({ nudges: Infinity }),
        otherwise: placeWith({}),
      },
    }
    return [
      JSON.stringify(state),
      JSON.stringify(facts),
      ...stepChunks.flat(),
      ...toChunks(entries).flat(),
    ]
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
