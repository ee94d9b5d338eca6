import type { CancelSignal, RunKey } from '../../runs/run.js'
import { baseRankOf } from '../../scheduler/place.js'
import { SharedQueue } from '../shared/queue.js'
import type { AgentView, Created, Grant, Guard, NewRun, Queue } from '../store.js'
import type { Argument, Connection } from './connection.js'
import { turnArguments } from './conversations.js'
import { Jobs, type NamedJob } from './jobs.js'
import { laneOf, toLane, type LaneRow } from './lanes.js'
import type { Parts } from './lease.js'
import { Leases } from './leases.js'
import { fromScore, toScore } from './rows.js'
import { earlyCancelKey, type RedisRuns } from './runs.js'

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
export class RedisQueue extends SharedQueue<Jobs> implements Queue {
  protected readonly upkeepMs = 250
  readonly #connection: Connection
  readonly #runs: RedisRuns

  constructor(parts: Parts) {
    super(parts.connection, new Leases(parts), new Jobs(parts.connection, parts.log))
    this.#connection = parts.connection
    this.#runs = parts.runs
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
    if (job) await this.jobs.add(job)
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
    return rows.map(([agent_id, active, waiting, lanes, readyAt, dueAt, servedUntil]) => ({
      agent_id,
      active,
      waiting,
      lanes: lanes.map(toLane),
      ready_at: fromScore(readyAt),
      due_at: fromScore(dueAt),
      served_elsewhere: this.#connection.isNew || Number(servedUntil) > Date.now(),
    }))
  }

  async grant(grants: readonly Grant[]): Promise<number> {
    const text = JSON.stringify(grants)
    const jobs = await this.#connection.script<NamedJob[]>('grant', Date.now(), text)
    for (const job of jobs) void this.jobs.add(job)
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
    await Promise.all(jobs.map((job) => this.jobs.add(job)))
    return fromScore(next)
  }

  countParked(): Promise<number> {
    return this.#connection.use((redis) => redis.zcard(`${this.#connection.prefix}parked`))
  }

  protected announce(agentIds: string[]): Promise<unknown> {
    const { prefix, takeoverMs } = this.#connection
    const scored = agentIds.flatMap((agentId) => [Date.now() + takeoverMs, agentId])
    return this.#connection.use((redis) => redis.zadd(`${prefix}served`, 'GT', ...scored))
  }

  protected async addUntaken(): Promise<void> {
    const untaken = await this.#connection.script<NamedJob[]>('untaken', Date.now())
    for (const job of untaken) void this.jobs.add(job)
  }

  async #left(agentId: string, jobs: NamedJob[]): Promise<void> {
    this.leases.worker?.left(agentId)
    await Promise.all(jobs.map((job) => this.jobs.add(job)))
  }
}
