import { setTimeout as sleep } from 'node:timers/promises'
import { Queue, WaitingError, Worker, type Job } from 'bullmq'
import type { Log } from '../../log.js'
import type { Run } from '../../runs/run.js'
import { within } from '../../within.js'
import { RETRY_MS } from './lease.js'
import { ignore, type Connection } from './connection.js'
import { concurrencyOf, type Limits } from './limits.js'

/** BullMQ starts the lowest first. A retry takes the number below, and so keeps its place. */
export const RANK = { high: 2, normal: 4, low: 6 }
const CROWDED_MS = 50
const CLOSE_MS = 2_000
const UNLIMITED = 2 ** 30

interface Data {
  id: string
  rank: number
}

/** A run's turn, which BullMQ has given to this gateway. */
export interface Turn extends Data {
  agent_id: string
  key: string
  token: string
}

/** `crowded`: the pool has no room yet. `declined`, `left`: this gateway is stopping. */
export type Verdict = 'done' | 'crowded' | 'declined' | 'left'

/** The waiting line: a BullMQ queue for each agent, with a job for each lease on a slot. */
export class Jobs {
  limits: Limits = new Map()
  readonly #connection: Connection
  readonly #takeoverMs: number
  readonly #log: Log
  readonly #queues = new Map<string, Queue<Data>>()
  readonly #workers = new Map<string, Worker<Data>>()
  #take?: (turn: Turn) => Promise<Verdict>

  constructor(connection: Connection, takeoverMs: number, log: Log) {
    this.#connection = connection
    this.#takeoverMs = takeoverMs
    this.#log = log
  }

  /** Adding a job that exists does nothing. */
  add({ header, state }: Pick<Run, 'header' | 'state'>, jobId: string): Promise<unknown> {
    const rank = RANK[header.priority] - Number(state.attempt > 1)
    const delay = Math.max(0, (state.not_before ?? 0) - Date.now())
    const options = { jobId, priority: rank, delay, removeOnComplete: true, removeOnFail: true }
    return this.#use(state.agent_id, (queue) => queue.add('run', { id: header.id, rank }, options))
  }

  remove(agentId: string, jobId: string): Promise<unknown> {
    return this.#use(agentId, (queue) => queue.remove(jobId))
  }

  work(take: (turn: Turn) => Promise<Verdict>): Promise<void> {
    this.#take = take
    return this.apply()
  }

  /** Brings the queues and workers into line with `limits`. Done again when Redis comes back. */
  async apply(): Promise<void> {
    for (const [agentId, worker] of this.#workers) {
      if (this.limits.has(agentId)) continue
      this.#workers.delete(agentId)
      worker.close().catch(ignore)
    }
    const applied = [...this.limits].map(async ([agentId, limit]) => {
      const most = concurrencyOf(limit)
      await this.#use<unknown>(agentId, (queue) =>
        most === Infinity ? queue.removeGlobalConcurrency() : queue.setGlobalConcurrency(most),
      )
      if (this.#take && !this.#workers.has(agentId)) await this.#start(agentId, this.#take)
    })
    await Promise.all(applied)
  }

  async pause(): Promise<void> {
    this.#take = undefined
    await Promise.all([...this.#workers.values()].map((worker) => worker.pause(true)))
  }

  async close(): Promise<void> {
    this.#take = undefined
    const force = this.#connection.failure !== undefined
    const closed = [...this.#workers.values()].map((worker) => worker.close(force))
    await within(CLOSE_MS, Promise.allSettled(closed))
    for (const queue of this.#queues.values()) queue.close().catch(ignore)
  }

  async #start(agent_id: string, take: (turn: Turn) => Promise<Verdict>): Promise<void> {
    const process = async (job: Job<Data>, token?: string): Promise<void> => {
      const key = worker.toKey(job.id!)
      const verdict = await take({ ...job.data, agent_id, key, token: token! })
      if (verdict === 'done') return
      if (verdict === 'crowded') await sleep(CROWDED_MS)
      // A job with no priority goes ahead of all, as an attempt in flight should.
      if (verdict === 'left') await job.changePriority({ priority: 0 })
      await job.moveToWait(token)
      throw new WaitingError()
    }
    const worker: Worker<Data> = new Worker<Data>(agent_id, process, {
      connection: this.#connection.patient,
      prefix: `${this.#connection.prefix}jobs`,
      concurrency: UNLIMITED,
      // A dead gateway's lock runs out, and then it can take three checks to notice.
      lockDuration: Math.round(this.#takeoverMs * 0.6),
      stalledInterval: Math.round(this.#takeoverMs * 0.1),
      // The run's own timeout says when to give up.
      maxStalledCount: UNLIMITED,
      drainDelay: 1,
      runRetryDelay: RETRY_MS,
    })
    worker.on('error', (err) => this.#log.debug({ agent_id, err }, 'BullMQ reported an error'))
    this.#workers.set(agent_id, worker)
    try {
      await worker.waitUntilReady()
    } catch (error) {
      // One that has failed to start never does.
      this.#workers.delete(agent_id)
      worker.close(true).catch(ignore)
      throw error
    }
  }

  #use<Result>(agentId: string, work: (queue: Queue<Data>) => Promise<Result>): Promise<Result> {
    return this.#connection.use((connection) => {
      let queue = this.#queues.get(agentId)
      if (!queue) {
        queue = new Queue<Data>(agentId, {
          connection,
          prefix: `${this.#connection.prefix}jobs`,
          // So that a queue made while Redis is away still works when it is back.
          skipVersionCheck: true,
          skipWaitingForReady: true,
          // Nothing reads BullMQ's own events.
          streams: { events: { maxLen: 100 } },
        })
        this.#queues.set(agentId, queue.on('error', ignore))
      }
      return work(queue)
    })
  }
}
