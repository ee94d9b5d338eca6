import { setImmediate as nextTurn } from 'node:timers/promises'
import { messageOf, refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { throughOutage } from '../../retry.js'
import { hasEnded, type Entry, type Run, type RunRequest, type RunState } from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import { gapAfter, toChunks } from '../chunks.js'
import { Pending, refusedWrite } from '../pending.js'
import type { Lease, OutboxMessage, QueueWorker } from '../store.js'
import type { Argument, Connection } from './connection.js'
import type { RedisOutbox } from './outbox.js'
import { toRun, toScore, type Row } from './rows.js'
import type { RedisRuns } from './runs.js'

const BATCH_CHARS = 1024 * 1024

/** What the script gives for a lease. Only a small request comes with it. */
export type Taken = [...Row, epoch: string, request?: string]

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
  chars = 0
  state!: RunState
  release = false
}

export class RedisLease implements Lease {
  readonly run: Run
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
  #open = true
  #serial = 0
  #writing?: Promise<void>

  constructor(taken: Taken, slot: boolean, parts: Parts, worker?: QueueWorker) {
    this.run = toRun(taken)
    this.epoch = Number(taken[5])
    this.slot = slot
    this.over = new Promise((resolve) => (this.#finish = resolve))
    this.#smallRequest = taken[6]
    this.#state = this.run.state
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

  #argumentsFor({ entries, state, outbox, release }: Batch): Argument[] {
    const { indexes } = this.#parts.runs
    const { header } = this.run
    const place = release ? placeOf({ header, state, signals: {} }) : undefined
    const facts = {
      created_at: String(header.created_at),
      status: state.status,
      status_stems: indexes.statusStems(header),
      indexes: indexes.byField('traceback_id', { header, state }),
      ended_at: state.ended_at,
      cache: state.cache_key && indexes.cache(state.cache_key),
      outbox: outbox.map((message) => [message.key, JSON.stringify(message)]),
      place: place && {
        agent: state.agent_id,
        base_rank: place.base_rank,
        ready_at: toScore(place.ready_at),
        due_at: toScore(place.due_at),
      },
    }
    return [JSON.stringify(state), JSON.stringify(facts), ...toChunks(entries).flat()]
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
