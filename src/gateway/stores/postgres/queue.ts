import type { CancelSignal, RunKey } from '../../runs/run.js'
import { baseRankOf } from '../../scheduler/place.js'
import { SharedQueue } from '../shared/queue.js'
import type { AgentView, Created, Grant, Guard, NewRun, Queue } from '../store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { newTurnArguments } from './conversations.js'
import { Jobs, type NamedJob } from './jobs.js'
import type { Parts } from './lease.js'
import { Leases } from './leases.js'
import { fromMoment, headerColumns, keyOf, toMoment } from './rows.js'

type Shown = Pick<AgentView, 'agent_id' | 'active' | 'waiting' | 'lanes'> & {
  ready_at?: number | null
  due_at?: number | null
  served: boolean | null
}

/** Waiting runs are rows. Those that one commit lets go on become a job, which brings them to a gateway. */
export class PostgresQueue extends SharedQueue<Jobs> implements Queue {
  protected readonly upkeepMs = 500
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(parts: Parts) {
    super(parts.connection, new Leases(parts), new Jobs(parts.connection, parts.log))
    this.#connection = parts.connection
    this.#commits = parts.commits
    parts.commits.onJob = (job) => void this.jobs.add(job)
  }

  async create(run: NewRun, guard?: Guard): Promise<Created> {
    const { header, request, state, maxLiveRuns, turn, parked = false, fresh = false } = run
    const deferred = parked || guard ? run.deferred() : undefined
    const args = {
      ...headerColumns(header),
      request: JSON.stringify(request),
      state: JSON.stringify(state),
      max_live: toMoment(maxLiveRuns),
      turn: turn && newTurnArguments(turn),
      ...{ fresh, parked, guard },
      ...(deferred && {
        base_rank: baseRankOf(header),
        due_at: toMoment(deferred.state.parked?.look_at ?? deferred.state.due_at),
        queued_event: deferred.entry.json,
        queued_state: JSON.stringify(deferred.state),
      }),
    }
    const created = await this.#commits.change<Created>(
      'create_runs',
      args,
      deferred && [[header, [1, deferred.entry.json]]],
    )
    if (created === 'deferred' && !parked) this.leases.worker?.queued(header.agent_id)
    return created
  }

  async cancel({ id, created_at }: RunKey, signal: CancelSignal): Promise<void> {
    const args = { id: keyOf(id), created_at, signal: JSON.stringify(signal) }
    this.#left(await this.#commits.change('cancel_run', args))
  }

  async nudge({ id, created_at }: RunKey, child_asked: boolean): Promise<void> {
    this.#left(await this.#commits.change('nudge_run', { id: keyOf(id), created_at, child_asked }))
  }

  async view(
    now: number,
    depth: number,
    agentIds?: readonly string[],
    perParty?: ReadonlyMap<string, number>,
  ): Promise<AgentView[]> {
    const read = async (): Promise<Shown[]> => {
      const text = `SELECT ${this.#connection.schema}.view_queue($1, $2, $3) AS agents`
      const values = [depth, agentIds, Object.fromEntries(perParty ?? [])]
      return (await this.#connection.query<{ agents: Shown[] }>(text, values))[0]!.agents
    }
    let agents = await read()
    const delayed = depth > 0 ? agents.filter(({ ready_at }) => fromMoment(ready_at) <= now) : []
    if (delayed.length > 0) {
      await Promise.all(
        delayed.map(({ agent_id }) => this.#commits.change('make_ready', { agent_id, now })),
      )
      agents = await read()
    }
    return agents.map(({ ready_at, due_at, served, ...agent }) => ({
      ...agent,
      ready_at: fromMoment(ready_at),
      due_at: fromMoment(due_at),
      served_elsewhere: this.#connection.isNew || served === true,
    }))
  }

  grant(grants: readonly Grant[]): Promise<number> {
    return this.#commits.change('grant_slots', grants)
  }

  async leaseDue(agent_id: string, now: number): Promise<void> {
    await this.#commits.change('lease_due', { agent_id, now })
    this.#left(agent_id)
  }

  async leaseAll(agent_id: string): Promise<void> {
    await this.#commits.change('lease_all', { agent_id })
    this.#left(agent_id)
  }

  /** Most ticks find nothing due, and are spared a commit. */
  async leaseParked(now: number, limit: number, maxLiveRuns: number): Promise<number> {
    const { schema } = this.#connection
    const [found] = await this.#connection.query<{ first: number | null; live: number }>(
      `SELECT (SELECT look_at FROM ${schema}.parked ORDER BY look_at LIMIT 1) AS first,
        (SELECT coalesce(sum(active + waiting), 0) FROM ${schema}.agents) AS live`,
    )
    if (found!.live >= maxLiveRuns) return Infinity
    const first = fromMoment(found!.first)
    if (first > now) return first
    const args = { now: toMoment(now), limit, max_live: toMoment(maxLiveRuns) }
    return fromMoment(await this.#commits.change<number | null>('lease_parked', args))
  }

  async countParked(): Promise<number> {
    const text = `SELECT count(*) FROM ${this.#connection.schema}.parked`
    return (await this.#connection.query<{ count: number }>(text))[0]!.count
  }

  protected announce(agent_ids: string[]): Promise<unknown> {
    return this.#commits.change('serve_agents', { agent_ids, ms: this.#connection.takeoverMs })
  }

  protected async addUntaken(): Promise<void> {
    for (const job of await this.#commits.change<NamedJob[]>('untaken_jobs', {}))
      void this.jobs.add(job)
  }

  #left(agentId: string | null): void {
    if (agentId !== null) this.leases.worker?.left(agentId)
  }
}
