import { Queue, WaitingError, Worker, type Job } from 'bullmq'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import { ignore, type Connection } from './connection.js'

export const RETRY_MS = 250
const CLOSE_MS = 2_000
const UNLIMITED = 2 ** 30
/** In place of an agent's id: the queue that every gateway serves, for leases without a slot. */
const NO_SLOT = ''

/** A job that a script has named, and perhaps the one that it replaces. `slot` is an agent's id. */
export type NamedJob = [id: string, job: string, slot: string, voidJob?: string, voidSlot?: string]

/** A job that BullMQ has given to this gateway. */
export interface Delivery {
  id: string
  job: string
  slot: boolean
  /** How many times BullMQ has delivered the job, this time included. */
  count: number
}

/** Lasts as long as the lease. Gives false if the job must go to another gateway. */
export type Process = (delivery: Delivery) => Promise<boolean>

/**
 * BullMQ delivers each granted run to one gateway, and to another if that one stops renewing the job's
 * lock. It orders and limits nothing: the scheduler has done that.
 */
export class Jobs {
  readonly #connection: Connection
  readonly #log: Log
  readonly #queues = new Map<string, Queue<{ id: string }>>()
  readonly #workers = new Map<string, Worker<{ id: string }>>()
  #agentIds: readonly string[] = []
  #process?: Process
  #paused = false

  constructor(connection: Connection, log: Log) {
    this.#connection = connection
    this.#log = log
    connection.on('up', () => void this.#startWorkers())
    // A queue stores its settings when it is made.
    connection.on('reset', () => this.#closeQueues())
  }

  /** Adding a job that exists does nothing. If this fails, some gateway soon adds it again. */
  async add([id, jobId, slot, voidJob, voidSlot]: NamedJob): Promise<void> {
    if (voidJob) this.#use(voidSlot!, (queue) => queue.remove(voidJob)).catch(ignore)
    const options = { jobId, removeOnComplete: true, removeOnFail: true }
    await this.#use(slot, (queue) => queue.add('run', { id }, options)).catch(ignore)
  }

  work(process: Process): Promise<void> {
    this.#process = process
    return this.#startWorkers()
  }

  serve(agentIds: readonly string[]): Promise<void> {
    this.#agentIds = agentIds
    for (const [slot, worker] of this.#workers) {
      if (slot === NO_SLOT || agentIds.includes(slot)) continue
      this.#workers.delete(slot)
      worker.close().catch(ignore)
    }
    return this.#startWorkers()
  }

  /** Takes no more jobs with a slot. */
  async pause(): Promise<void> {
    this.#paused = true
    const withSlots = [...this.#workers].filter(([slot]) => slot !== NO_SLOT)
    await Promise.all(withSlots.map(([, worker]) => worker.pause(true)))
  }

  /** Takes no more jobs at all. */
  async stop(): Promise<void> {
    this.#process = undefined
    await Promise.all([...this.#workers.values()].map((worker) => worker.pause(true)))
  }

  async close(): Promise<void> {
    const force = this.#connection.failure !== undefined
    const closed = [...this.#workers.values()].map((worker) => worker.close(force))
    await within(CLOSE_MS, Promise.allSettled(closed))
    this.#closeQueues()
  }

  /** Those that cannot start now do when Redis comes back. */
  async #startWorkers(): Promise<void> {
    const process = this.#process
    if (!process || this.#paused || this.#connection.failure) return
    const missing = [NO_SLOT, ...this.#agentIds].filter((slot) => !this.#workers.has(slot))
    await Promise.all(missing.map((slot) => this.#startWorker(slot, process)))
  }

  async #startWorker(slot: string, process: Process): Promise<void> {
    const { forWorkers, prefix, takeoverMs } = this.#connection
    const processJob = async (job: Job<{ id: string }>, token?: string): Promise<void> => {
      const { id } = job.data
      if (await process({ id, job: job.id!, slot: slot !== NO_SLOT, count: job.attemptsStarted })) {
        return
      }
      await job.moveToWait(token)
      throw new WaitingError()
    }
    const worker = new Worker(nameOf(slot), processJob, {
      connection: forWorkers,
      prefix: `${prefix}bull`,
      concurrency: UNLIMITED,
      // A dead gateway's lock runs out, and then it can take three checks to notice.
      lockDuration: Math.round(takeoverMs * 0.6),
      stalledInterval: Math.round(takeoverMs * 0.1),
      // The run's own timeout says when to give up.
      maxStalledCount: UNLIMITED,
      drainDelay: 1,
      runRetryDelay: RETRY_MS,
    })
    worker.on('error', (err) =>
      this.#log.debug({ agent_id: slot, err }, 'BullMQ reported an error'),
    )
    this.#workers.set(slot, worker)
    try {
      await worker.waitUntilReady()
    } catch {
      // One that has failed to start never does.
      this.#workers.delete(slot)
      worker.close(true).catch(ignore)
    }
  }

  #use<Result>(slot: string, work: (queue: Queue<{ id: string }>) => Promise<Result>) {
    return this.#connection.use((connection) => {
      let queue = this.#queues.get(slot)
      if (!queue) {
        queue = new Queue<{ id: string }>(nameOf(slot), {
          connection,
          prefix: `${this.#connection.prefix}bull`,
          // So that a queue made while Redis is away still works when it is back.
          skipVersionCheck: true,
          skipWaitingForReady: true,
          // Nothing reads BullMQ's own events.
          streams: { events: { maxLen: 100 } },
        })
        this.#queues.set(slot, queue.on('error', ignore))
      }
      return work(queue)
    })
  }

  #closeQueues(): void {
    for (const queue of this.#queues.values()) queue.close().catch(ignore)
    this.#queues.clear()
  }
}

const nameOf = (slot: string): string => (slot === NO_SLOT ? 'no-slot' : `agent-${slot}`)
