import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { hasEnded, type Entry, type Run, type RunRequest, type RunState } from '../../runs/run.js'
import type { Lease, Debt } from '../wide-store.js'
import { follows, toChunks } from '../chunks.js'
import { Pending, refusedWrite } from '../pending.js'
import type { Connection } from './connection.js'
import type { Debts } from './outbox.js'
import { toRun, type Records, type Row } from './records.js'

const BATCH_CHARS = 1024 * 1024
export const RETRY_MS = 250

/** What the scripts give for a lease. */
export type Taken = [...Required<Row>, epoch: string, request: string]

export interface Parts {
  connection: Connection
  records: Records
  debts: Debts
  /** Puts a run that has been released in line, as the job that the script has named. */
  place(run: Pick<Run, 'header' | 'state'>, job: string): Promise<void>
}

/** The appends that go to Redis in one write. */
class Batch extends Pending {
  readonly entries: Entry[] = []
  readonly debts: string[] = []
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
  /** Resolves when the run has ended or been released, or this gateway has lost or left it. */
  readonly over: Promise<'given up' | 'lost' | 'left'>
  readonly #parts: Parts
  readonly #batches: Batch[] = []
  #finish!: (how: 'given up' | 'lost' | 'left') => void
  #request?: string
  #state: RunState
  #open = true
  #serial = 0
  #writing?: Promise<void>

  constructor(taken: Taken, slot: boolean, parts: Parts) {
    this.run = toRun(taken)
    this.epoch = Number(taken[5])
    this.slot = slot
    this.over = new Promise((resolve) => (this.#finish = resolve))
    this.#request = taken[6]
    this.#state = this.run.state
    this.#parts = parts
  }

  async request(): Promise<RunRequest> {
    const text = this.#request
    this.#request = undefined
    if (text) return JSON.parse(text) as RunRequest
    return (await this.#parts.records.request(this.run.header))!
  }

  append(entries: readonly Entry[], state: RunState, debt?: Debt): Promise<void> {
    if (!this.#open) return refusedWrite(`epoch ${this.epoch} no longer holds the run`)
    if (!follows(this.#state, entries, state)) {
      return refusedWrite(`the next seq is ${this.#state.last_seq + 1}`)
    }
    this.#state = state
    this.#open = !hasEnded({ state })
    const batch = this.#batch()
    batch.entries.push(...entries)
    for (const { json } of entries) batch.chars += json.length
    if (debt) batch.debts.push(JSON.stringify(debt))
    return batch.promise
  }

  settled(debt: Debt): void {
    this.#parts.debts.forget(JSON.stringify(debt))
  }

  release(): void {
    if (!this.#open) return
    this.#open = false
    this.#batch().release = true
  }

  /** Another gateway has leased the run, or Redis has lost it. */
  lose(): void {
    // The last write is under way, and its reply says whether it came in time.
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
      const reply = await this.#write(batch)
      if (!reply) {
        this.#batches.push(batch)
        this.#void(this.#parts.connection.closed ? 'left' : 'lost')
        break
      }
      for (const debt of batch.debts) this.#parts.debts.keep(debt)
      batch.resolve()
      const [job] = reply
      if (job !== undefined) await this.#parts.place({ ...this.run, state: batch.state }, job)
      if (batch.release || hasEnded(batch)) this.#finish('given up')
    }
    this.#writing = undefined
  }

  /** Keeps trying while Redis is away. Gives null if the lease is void. */
  async #write({ entries, state, debts, release }: Batch): Promise<[job?: string] | null> {
    const { connection, records } = this.#parts
    const { header } = this.run
    const facts = {
      created_at: String(header.created_at),
      status: state.status,
      due_at: state.due_at,
      ended_at: state.ended_at,
      cache: state.cache_key && records.cacheIndex(state.cache_key),
      indexes: records.indexesOf({ header, state }, ['traceback_id']),
      debts,
      ...(release && { lane: state.agent_id, not_before: state.not_before }),
    }
    const values = [this.epoch, ++this.#serial, JSON.stringify(state), JSON.stringify(facts)]
    values.push(...toChunks(entries).flat())
    while (!connection.closed) {
      try {
        return await connection.script('write', header.id, Date.now(), ...values)
      } catch {
        await sleep(RETRY_MS)
      }
    }
    return null
  }

  #void(how: 'lost' | 'left'): void {
    this.#open = false
    const error = new Error(`The store refused a write: epoch ${this.epoch} has lost the run.`)
    this.onLost?.()
    for (const batch of this.#batches.splice(0)) batch.reject(error)
    this.#finish(how)
  }
}
