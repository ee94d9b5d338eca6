import { isStoreOutage } from '../retry.js'
import type { CancelSignal, RunKey } from '../runs/run.js'
import type { AgentView, Created, Lease, Limit, NewRun, Queue } from '../stores/store.js'
import { activeIn, Policy } from './policy.js'

/** The longest time between two looks at the whole queue, which other gateways change too. */
export const TICK_MS = 250
/** About how many of an agent's ready runs one pass considers. */
const DEPTH = 32
/** How many parked runs one pass wakes. So many may also pass the limit on live runs, which may all be waiting for them. */
const WAKES = 64

export interface SchedulerClock {
  now(): number
  /** Calls `wake` after `ms`. Gives the function that calls it off. */
  after(ms: number, wake: () => void): () => void
}

const systemClock: SchedulerClock = {
  now: () => Date.now(),
  after(ms, wake) {
    const timer = setTimeout(wake, ms).unref()
    return () => clearTimeout(timer)
  },
}

/**
 * Decides which run goes next. It makes a pass over the queue after each change that this gateway
 * makes, and on a tick. Gateways that share a queue need no leader, since each grant has a guard.
 */
export class Scheduler {
  readonly #queue: Queue
  readonly #clock: SchedulerClock
  readonly #maxLiveRuns: number
  #policy = new Policy(new Map())
  #running = false
  /** What the next pass must look at: some agents, or on a tick all of them. */
  readonly #changed = new Set<string>()
  #tickIsDue = false
  #passing?: Promise<void>
  #timer?: { at: number; cancel: () => void }

  constructor(queue: Queue, clock = systemClock, maxLiveRuns = Infinity) {
    this.#maxLiveRuns = maxLiveRuns
    this.#queue = queue
    this.#clock = clock
  }

  /** Starts handing out leases, beginning with the runs that an earlier gateway left. */
  async start(take: (lease: Lease) => void): Promise<void> {
    this.#running = true
    await this.#queue.work({
      take,
      queued: (agentId) => this.#lookAt(agentId),
      left: (agentId) => {
        if (this.#policy.isLimited(agentId)) this.#lookAt(agentId)
      },
      closed: () => {
        this.#running = false
        this.#timer?.cancel()
      },
    })
    await this.#tick()
  }

  /** Gives this gateway no more slots. Its leases stay valid. */
  pause(): Promise<void> {
    return this.#queue.pause()
  }

  /** Names the agents that this gateway has, and how many attempts each may have at once. */
  async setLimits(limits: ReadonlyMap<string, Limit>): Promise<void> {
    this.#policy = new Policy(limits)
    await this.#queue.serve([...limits.keys()])
    void this.#tick()
  }

  /** Stores a run and queues it. With `exists`, `full` and `moved`, nothing was stored. */
  submit(run: NewRun): Promise<Created> {
    const policy = this.#policy
    const { agent_id } = run.header
    if (run.parked || !policy.isLimited(agent_id)) return this.#queue.create(run)
    const create = (view: AgentView[]): Promise<Created> =>
      this.#queue.create(run, policy.guardFor(agent_id, activeIn(view)))
    const rivals = policy.rivalsOf(agent_id)
    // The view only tells which of the other agents in a pool have a slot free.
    if (rivals.length === 1) return create([])
    return this.#queue.view(this.#clock.now(), 0, rivals).then(create)
  }

  /** Leaves a cancel for the run's holder, and finds it a holder if it is waiting. */
  cancel(run: RunKey, signal: CancelSignal): Promise<void> {
    return this.#queue.cancel(run, signal)
  }

  /** Has the run's holder look at its answer and its children, and finds it one if it has none. */
  nudge(run: RunKey, childAsked = false): Promise<void> {
    return this.#queue.nudge(run, childAsked)
  }

  countParked(): Promise<number> {
    return this.#queue.countParked()
  }

  /** How many runs wait for each agent, and how many it is working on. */
  async load(): Promise<Map<string, { waiting: number; active: number }>> {
    const view = await this.#queue.view(this.#clock.now(), 0)
    return new Map(view.map(({ agent_id, waiting, active }) => [agent_id, { waiting, active }]))
  }

  #lookAt(agentId: string): void {
    for (const rival of this.#policy.rivalsOf(agentId)) this.#changed.add(rival)
    this.#passing ??= this.#passWhileNeeded()
  }

  #tick(): Promise<void> {
    this.#tickIsDue = true
    return (this.#passing ??= this.#passWhileNeeded())
  }

  /** One pass at a time. The changes that come during one share the next. */
  async #passWhileNeeded(): Promise<void> {
    // The queue may be in the middle of the change that it has just reported.
    await Promise.resolve()
    try {
      while (this.#running && (this.#tickIsDue || this.#changed.size > 0)) {
        const agentIds = this.#tickIsDue ? undefined : [...this.#changed]
        this.#tickIsDue = false
        this.#changed.clear()
        await this.#pass(agentIds).catch((error: unknown) => {
          // The store logs its own failures, and the next tick tries again.
          if (!isStoreOutage(error)) throw error
        })
      }
    } finally {
      this.#passing = undefined
      this.#tickBy(this.#clock.now() + TICK_MS)
    }
  }

  /** Looks at these agents, or on a tick at all. */
  async #pass(agentIds?: string[]): Promise<void> {
    const now = this.#clock.now()
    this.#tickBy(now + TICK_MS)
    if (!agentIds)
      this.#tickBy(await this.#queue.leaseParked(now, WAKES, this.#maxLiveRuns + WAKES))
    const view = await this.#queue.view(now, DEPTH, agentIds, this.#policy.perParty)
    // Only on a tick, so that a holder who keeps giving such a run back cannot starve the event loop.
    if (!agentIds) await Promise.all(view.map((agent) => this.#leaseWithoutSlot(agent, now)))
    for (const { ready_at, due_at } of view) this.#tickBy(Math.min(ready_at, due_at))

    const policy = this.#policy
    const grants = policy.plan(view)
    if (grants.length === 0) return
    const granted = await this.#queue.grant(grants)
    // The view was stale, or too short to show all the runs that can start.
    if (granted > 0 && (granted < grants.length || policy.hasRoomAfter(view, grants))) {
      for (const { agent_id } of view) this.#lookAt(agent_id)
    }
  }

  /** The holder of such a lease ends the run, or gives it back with a later `due_at`. */
  async #leaseWithoutSlot(agent: AgentView, now: number): Promise<void> {
    const { agent_id, served_elsewhere, due_at } = agent
    if (!this.#policy.has(agent_id) && !served_elsewhere) await this.#queue.leaseAll(agent_id)
    else if (due_at <= now) await this.#queue.leaseDue(agent_id, now)
  }

  /** There is one timer, and it is never set further ahead than a tick. */
  #tickBy(time: number): void {
    const now = this.#clock.now()
    const at = Math.min(time, now + TICK_MS)
    if (!this.#running || (this.#timer && this.#timer.at <= at)) return
    this.#timer?.cancel()
    const cancel = this.#clock.after(Math.max(at - now, 1), () => {
      this.#timer = undefined
      void this.#tick()
    })
    this.#timer = { at, cancel }
  }
}
