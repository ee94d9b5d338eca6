import { within } from '../../within.js'
import type { QueueWorker } from '../store.js'
import { ignore, type SharedConnection } from './connection.js'
import type { SharedJobs } from './jobs.js'
import type { SharedLeases } from './leases.js'

const LAST_WRITES_MS = 2_000

/** The part of a shared store's queue that brings jobs to this gateway, and says which agents it has. */
export abstract class SharedQueue<Jobs extends SharedJobs> {
  readonly leases: SharedLeases
  protected readonly jobs: Jobs
  protected abstract readonly upkeepMs: number
  readonly #connection: SharedConnection
  #agentIds: readonly string[] = []
  #upkeep?: NodeJS.Timeout
  #announceAt = 0

  constructor(connection: SharedConnection, leases: SharedLeases, jobs: Jobs) {
    this.#connection = connection
    this.leases = leases
    this.jobs = jobs
  }

  /** Tells the other gateways that these agents' runs are being seen to, for `takeoverMs` more. */
  protected abstract announce(agentIds: string[]): Promise<unknown>
  /** Adds the jobs that no gateway has taken. Whoever named one may have died before adding it. */
  protected abstract addUntaken(): Promise<void>

  async work(worker: QueueWorker): Promise<void> {
    this.leases.worker = worker
    this.#upkeep = setInterval(() => {
      if (Date.now() >= this.#announceAt) this.#announceAgents().catch(ignore)
      this.addUntaken().catch(ignore)
    }, this.upkeepMs)
    await this.jobs.work((delivery) => this.leases.process(delivery))
  }

  pause(): Promise<void> {
    this.leases.paused = true
    return this.jobs.pause()
  }

  async serve(agentIds: readonly string[]): Promise<void> {
    this.#agentIds = agentIds
    await Promise.all([this.#announceAgents().catch(ignore), this.jobs.serve(agentIds)])
  }

  /** Passes the runs that this gateway still holds on to another. */
  async close(): Promise<void> {
    clearInterval(this.#upkeep)
    this.leases.worker?.closed()
    this.leases.worker = undefined
    await this.jobs.stop()
    const left = this.leases.leaveAll()
    if (!this.#connection.failure) await within(LAST_WRITES_MS, left)
    await this.jobs.close()
  }

  async #announceAgents(): Promise<void> {
    const now = Date.now()
    const agentIds = new Set([...this.#agentIds, ...this.leases.agentIds()])
    if (agentIds.size === 0) return
    await this.announce([...agentIds])
    this.#announceAt = now + this.#connection.takeoverMs / 10
  }
}
