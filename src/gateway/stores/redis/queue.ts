import type { CancelSignal, RunKey } from '../../runs/run.js'
import { baseRankOf } from '../../scheduler/place.js'
import { within } from '../../within.js'
import type { AgentView, Created, Grant, Guard, NewRun, Queue, QueueWorker } from '../store.js'
import { ignore, type Argument, type Connection } from './connection.js'
import { turnArguments } from './conversations.js'
import { Jobs, type NamedJob } from './jobs.js'
import { laneOf, toLane, type LaneRow } from './lanes.js'
import type { Parts } from './lease.js'
import { Leases } from './leases.js'
import { fromScore, toScore } from './rows.js'
import { earlyCancelKey, type RedisRuns } from './runs.js'

const UPKEEP_MS = 250
const LAST_WRITES_MS = 2_000

type ViewRow = [
  agent_id: string,
  active: number,
  waiting: number,
  lanes: LaneRow[],
  ready_at: string | null,
  due_at: string | null,
  servedUntil: string | null,
]

/** Waiting runs are in sorted sets. One that goes on becomes a job, which brings it to a gateway. */
export class RedisQueue implements Queue {
  readonly leases: Leases
  readonly #connection: Connection
  readonly #runs: RedisRuns
  readonly #jobs: Jobs
  #agentIds: readonly string[] = []
  #upkeep?: NodeJS.Timeout
  #announceAt = 0

  constructor(parts: Parts) {
    this.leases = new Leases(parts)
    this.#connection = parts.connection
    this.#runs = parts.runs
    this.#jobs = new Jobs(parts.connection, parts.log)
  }

  async work(worker: QueueWorker): Promise<void> {
    this.leases.worker = worker
    this.#upkeep = setInterval(() => void this.#keepUp().catch(ignore), UPKEEP_MS)
    await this.#jobs.work((delivery) => this.leases.process(delivery))
  }

  pause(): Promise<void> {
    this.leases.paused = true
    return this.#jobs.pause()
  }

  async serve(agentIds: readonly string[]): Promise<void> {
    this.#agentIds = agentIds
    await Promise.all([this.#announceAgents().catch(ignore), this.#jobs.serve(agentIds)])
  }

  async create(run: NewRun, guard?: Guard): Promise<Created> {
    const connection = this.#connection
    const { header, request, state, maxLiveRuns, turn, parked } = run
    const deferred = (parked ?? guard) && run.deferred()
    const ifWaiting: Argument[] = deferred
      ? [
          parked ? 'parked' : JSON.stringify(guard),
          baseRankOf(header),
          toScore(deferred.state.parked?.look_at ?? deferred.state.due_at),
          deferred.entry.json,
          JSON.stringify(deferred.state),
        ]
      : ['', '', '', '', '']
    const [created, job] = await connection.script<[Created | 'reset', NamedJob?]>(
      turn ? 'createTurn' : 'create',
      ...[connection.generation, header.id, Date.now(), maxLiveRuns, header.agent_id],
      earlyCancelKey(connection.prefix, header.id, header.user),
      ...[header, request, state].map((part) => JSON.stringify(part)),
      ...ifWaiting,
      laneOf(header),
      ...(turn ? turnArguments(turn) : []),
      ...this.#runs.indexes.of(run),
    )
    if (created === 'reset') {
      // The holders of lost runs must hear of it before their slots go to new ones.
      await connection.checkGeneration()
      return this.create(run, guard)
    }
    if (job) await this.#jobs.add(job)
    if (created === 'deferred' && !parked) this.leases.worker?.queued(header.agent_id)
    return created
  }

  async cancel({ id, created_at }: RunKey, signal: CancelSignal): Promise<void> {
    const values = [id, created_at, Date.now(), JSON.stringify(signal)]
    const moved = await this.#connection.script<[string, NamedJob] | null>('cancel', ...values)
    if (moved) await this.#left(moved[0], [moved[1]])
  }

  async nudge({ id, created_at }: RunKey, childAsked: boolean): Promise<void> {
    const values = [id, created_at, Date.now(), Number(childAsked)]
    const moved = await this.#connection.script<[string, NamedJob] | null>('nudge', ...values)
    if (moved) await this.#left(moved[0], [moved[1]])
  }

  async view(
    now: number,
    depth: number,
    agentIds?: readonly string[],
    perParty?: ReadonlyMap<string, number>,
  ): Promise<AgentView[]> {
    const only = agentIds ? [JSON.stringify(agentIds)] : []
    const caps = JSON.stringify(Object.fromEntries(perParty ?? []))
    const rows = await this.#connection.script<ViewRow[]>('view', now, depth, caps, ...only)
    // After a start or an outage, the other gateways need time to say which agents they have.
    const tooSoon = Date.now() < this.#connection.upSince + this.#connection.takeoverMs
    return rows.map(([agent_id, active, waiting, lanes, readyAt, dueAt, servedUntil]) => ({
      agent_id,
      active,
      waiting,
      lanes: lanes.map(toLane),
      ready_at: fromScore(readyAt),
      due_at: fromScore(dueAt),
      served_elsewhere: tooSoon || Number(servedUntil) > Date.now(),
    }))
  }

  async grant(grants: readonly Grant[]): Promise<number> {
    const text = JSON.stringify(grants)
    const jobs = await this.#connection.script<NamedJob[]>('grant', Date.now(), text)
    for (const job of jobs) void this.#jobs.add(job)
    return jobs.length
  }

  async leaseDue(agentId: string, now: number): Promise<void> {
    await this.#left(agentId, await this.#connection.script('leaseDue', agentId, Date.now(), now))
  }

  async leaseAll(agentId: string): Promise<void> {
    await this.#left(agentId, await this.#connection.script('leaseAll', agentId, Date.now()))
  }

  async leaseParked(now: number, limit: number, maxLiveRuns: number): Promise<number> {
    const values = [Date.now(), now, limit, toScore(maxLiveRuns)]
    const [jobs, next] = await this.#connection.script<[NamedJob[], string?]>(
      'leaseParked',
      ...values,
    )
    await Promise.all(jobs.map((job) => this.#jobs.add(job)))
    return fromScore(next)
  }

  countParked(): Promise<number> {
    return this.#connection.use((redis) => redis.zcard(`${this.#connection.prefix}parked`))
  }

  /** Passes the runs that this gateway still holds on to another. */
  async close(): Promise<void> {
    clearInterval(this.#upkeep)
    this.leases.worker?.closed()
    this.leases.worker = undefined
    await this.#jobs.stop()
    const left = this.leases.leaveAll()
    if (!this.#connection.failure) await within(LAST_WRITES_MS, left)
    await this.#jobs.close()
  }

  async #left(agentId: string, jobs: NamedJob[]): Promise<void> {
    this.leases.worker?.left(agentId)
    await Promise.all(jobs.map((job) => this.#jobs.add(job)))
  }

  async #keepUp(): Promise<void> {
    if (Date.now() >= this.#announceAt) await this.#announceAgents()
    const untaken = await this.#connection.script<NamedJob[]>('untaken', Date.now())
    for (const job of untaken) void this.#jobs.add(job)
  }

  /** Tells the other gateways that these agents' runs are being seen to. */
  async #announceAgents(): Promise<void> {
    const { prefix, takeoverMs } = this.#connection
    const now = Date.now()
    const agentIds = [...this.#agentIds, ...this.leases.agentIds()]
    const scored = agentIds.flatMap((agentId) => [now + takeoverMs, agentId])
    if (scored.length === 0) return
    await this.#connection.use((redis) => redis.zadd(`${prefix}served`, 'GT', ...scored))
    this.#announceAt = now + takeoverMs / 10
  }
}
