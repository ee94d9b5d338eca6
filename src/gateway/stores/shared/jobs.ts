import { WaitingError, type Job, type Queue, type Worker, type WorkerOptions } from 'bullmq'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import { ignore, type SharedConnection } from './connection.js'

const RETRY_MS = 250
const CLOSE_MS = 2_000
const UNLIMITED = 2 ** 30
/** In place of an agent's id: the queue that every gateway serves, for leases without a slot. */
const NO_SLOT = ''

/** The run or runs that a job carries. */
export type JobData = { id: string } | { ids: string[] }
export type JobQueue = Pick<Queue<JobData>, 'add' | 'remove' | 'close'>
export type JobWorker = Pick<Worker<JobData>, 'pause' | 'close' | 'waitUntilReady'>
export type Processor = (job: Job<JobData>, token?: string) => Promise<void>
export type Timing = Omit<WorkerOptions, 'connection'>

/** Nothing reads BullMQ's own events. */
export const FEW_EVENTS = { streams: { events: { maxLen: 100 } } }

/** One run of a job that BullMQ has given to this gateway. */
export interface Delivery {
  id: string
  job: string
  slot: boolean
  /** How many times BullMQ has delivered the job, this time included. */
  count: number
}

/** Lasts as long as the lease. Gives false if the job must go to another gateway. */
type Process = (delivery: Delivery) => Promise<boolean>

/**
 * BullMQ delivers each granted run to one gateway, and to another if that one stops renewing the job's
 * lock. It orders and limits nothing: the scheduler has done that.
 */
export abstract class SharedJobs {
  readonly #connection: SharedConnection
  readonly #log: Log
  readonly #queues = new Map<string, JobQueue>()
  readonly #workers = new Map<string, JobWorker>()
  #agentIds: readonly string[] = []
  #process?: Process
  #paused = false

  constructor(connection: SharedConnection, log: Log) {
    this.#connection = connection
    this.#log = log
    connection.on('up', () => void this.#startWorkers())
    // A queue stores its settings when it is made.
    connection.on('reset', () => this.#closeQueues())
  }

  protected abstract newQueue(name: string, onError: () => void): JobQueue
  protected abstract newWorker(
    name: string,
    processor: Processor,
    timing: Timing,
    onError: (error: Error) => void,
  ): JobWorker

  /** Adding a job that exists does nothing. If this fails, some gateway soon adds it again. */
  protected async addJob(slot: string, jobId: string, data: JobData): Promise<void> {
    const options = { jobId, removeOnComplete: true, removeOnFail: true }
    await this.#queueOf(slot)?.add('run', data, options).catch(ignore)
  }

  /** Does nothing to a job that some gateway has. */
  protected removeJob(slot: string, jobId: string): void {
    this.#queueOf(slot)?.remove(jobId).catch(ignore)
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

  /** Those that cannot start now do when the server comes back. */
  async #startWorkers(): Promise<void> {
    const process = this.#process
    if (!process || this.#paused || this.#connection.failure) return
    const missing = [NO_SLOT, ...this.#agentIds].filter((slot) => !this.#workers.has(slot))
    await Promise.all(missing.map((slot) => this.#startWorker(slot, process)))
  }

  async #startWorker(slot: string, process: Process): Promise<void> {
    const { takeoverMs } = this.#connection
    const processJob: Processor = async (job, token) => {
      const ids = 'ids' in job.data ? job.data.ids : [job.data.id]
      const delivery = { job: job.id!, slot: slot !== NO_SLOT, count: job.attemptsStarted }
      const done = await Promise.all(ids.map((id) => process({ id, ...delivery })))
      if (done.every(Boolean)) return
      // Any other error would remove the job. One whose lock has run out is found as stalled instead.
      await job.moveToWait(token).catch(ignore)
      throw new WaitingError()
    }
    const timing = {
      concurrency: UNLIMITED,
      // A dead gateway's lock runs out, and then it can take three checks to notice.
      lockDuration: Math.round(takeoverMs * 0.6),
      stalledInterval: Math.round(takeoverMs * 0.1),
      // The run's own timeout says when to give up.
      maxStalledCount: UNLIMITED,
      drainDelay: 1,
      runRetryDelay: RETRY_MS,
    }
    const worker = this.newWorker(queueNameOf(slot), processJob, timing, (err) =>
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

  #queueOf(slot: string): JobQueue | undefined {
    if (this.#connection.failure) return undefined
    let queue = this.#queues.get(slot)
    if (!queue) this.#queues.set(slot, (queue = this.newQueue(queueNameOf(slot), ignore)))
    return queue
  }

  #closeQueues(): void {
    for (const queue of this.#queues.values()) queue.close().catch(ignore)
    this.#queues.clear()
  }
}

/** The name of a slot's queue in BullMQ. */
export const queueNameOf = (slot: string): string =>
  slot === NO_SLOT ? 'no-slot' : `agent-${slot}`
