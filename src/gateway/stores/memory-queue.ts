import type { CancelSignal, RunHeader, RunKey } from '../runs/run.js'
import { fairOrder, isCapped } from '../scheduler/fairness.js'
import { baseRankOf, placeOf } from '../scheduler/place.js'
import { isWithinCaps } from '../scheduler/policy.js'
import { MemoryLanes } from './memory-lanes.js'
import type { Numbered } from './paging.js'
import { SortedList } from './sorted-list.js'
import type {
  AgentView,
  Created,
  Grant,
  Guard,
  Lease,
  NewRun,
  Queue,
  QueueWorker,
} from './store.js'

interface Waiting<Live> {
  run: Live
  queue: AgentQueue<Live>
  rank: number
  ready_at: number
  due_at: number
}

/** Each waiting run is in `due`, and in either `ready` or `delayed`. */
class AgentQueue<Live> {
  readonly agent_id: string
  readonly ready = new MemoryLanes()
  readonly delayed = new SortedList<Waiting<Live>>(({ ready_at }) => ready_at)
  readonly due = new SortedList<Waiting<Live>>(({ due_at }) => due_at)
  active = 0

  constructor(agentId: string) {
    this.agent_id = agentId
  }
}

/** The queue of a store that one gateway owns. A subclass stores the runs, and makes their leases. */
export abstract class MemoryQueue<Live extends Numbered> implements Queue {
  readonly #agents = new Map<string, AgentQueue<Live>>()
  readonly #waiting = new Map<string, Waiting<Live>>()
  readonly #slots = new Map<Live, AgentQueue<Live>>()
  #worker?: QueueWorker
  #paused = false

  abstract create(run: NewRun, guard?: Guard): Promise<Created>
  abstract cancel(run: RunKey, signal: CancelSignal): Promise<void>
  abstract nudge(run: RunKey, childAsked: boolean): Promise<void>
  abstract leaseParked(now: number, limit: number, maxLiveRuns: number): Promise<number>
  abstract countParked(): Promise<number>
  /** Keeps a run that is in no queue until it is enqueued, or passed to `leaseWithoutSlot`. */
  protected abstract park(run: Live): void
  protected abstract lease(run: Live, slot: boolean): Lease

  async work(worker: QueueWorker): Promise<void> {
    this.#worker = worker
  }

  async pause(): Promise<void> {
    this.#paused = true
  }

  async serve(): Promise<void> {
    // There is no other gateway to tell.
  }

  async view(
    now: number,
    depth: number,
    agentIds?: readonly string[],
    perParty?: ReadonlyMap<string, number>,
  ): Promise<AgentView[]> {
    const queues = agentIds?.flatMap((id) => this.#agents.get(id) ?? []) ?? this.#agents.values()
    const view: AgentView[] = []
    for (const { agent_id, active, ready, delayed, due } of queues) {
      if (active + due.size === 0) continue
      for (const waiting of delayed.upTo(now)) {
        delayed.delete(waiting)
        ready.add(waiting)
      }
      view.push({
        agent_id,
        active,
        waiting: due.size,
        lanes: ready.view(depth, perParty?.get(agent_id)),
        ready_at: delayed.lowest,
        due_at: due.lowest,
        served_elsewhere: false,
      })
    }
    return view
  }

  async grant(grants: readonly Grant[]): Promise<number> {
    let granted = 0
    for (const { agent_id, id, rank, guard } of grants) {
      const waiting = this.#waiting.get(id)
      if (waiting?.rank !== rank || waiting.queue.agent_id !== agent_id) continue
      if (!this.#allows(waiting.run.header, agent_id, rank, guard)) continue
      this.#stopWaiting(waiting)
      this.start(waiting.run)
      granted++
    }
    return granted
  }

  async leaseDue(agentId: string, now: number): Promise<void> {
    for (const { run } of this.#agents.get(agentId)?.due.upTo(now) ?? []) this.leaseIfWaiting(run)
  }

  leaseAll(agentId: string): Promise<void> {
    return this.leaseDue(agentId, Infinity)
  }

  /** Whether a new run, with the number `n`, may have a slot at once. */
  protected admits(header: RunHeader, n: number, guard?: Guard): boolean {
    return this.#allows(header, header.agent_id, baseRankOf(header) + n, guard)
  }

  /** Gives a slot, and the lease that goes with it, to a run that does not wait. */
  protected start(run: Live): void {
    const queue = this.#queueOf(run.state.agent_id)
    queue.active++
    queue.ready.count(run.header, 1)
    this.#slots.set(run, queue)
    this.#worker!.take(this.lease(run, true))
  }

  /** Puts a run that has no slot in the queue, or parks it, as its state and signals describe. */
  enqueue(run: Live): void {
    const { base_rank, ready_at, due_at, parked } = placeOf(run)
    if (parked) return this.park(run)
    const queue = this.#queueOf(run.state.agent_id)
    const waiting = { run, queue, rank: base_rank + run.n, ready_at, due_at }
    this.#waiting.set(run.header.id, waiting)
    queue.due.add(waiting)
    // The next view finds out whether its time has come.
    if (ready_at > 0) queue.delayed.add(waiting)
    else queue.ready.add(waiting)
    this.#worker?.queued(queue.agent_id)
  }

  /** Frees the run's slot, or takes it out of the queue. */
  remove(run: Live): void {
    const slot = this.#slots.get(run)
    if (slot) {
      slot.active--
      slot.ready.count(run.header, -1)
      this.#slots.delete(run)
      return this.#worker?.left(slot.agent_id)
    }
    const waiting = this.#waiting.get(run.header.id)
    if (waiting?.run !== run) return
    this.#stopWaiting(waiting)
    this.#worker?.left(waiting.queue.agent_id)
  }

  /** Gives a waiting run a lease without a slot. */
  protected leaseIfWaiting(run: Live): void {
    if (!this.#worker || this.#waiting.get(run.header.id)?.run !== run) return
    this.remove(run)
    this.leaseWithoutSlot(run)
  }

  /** Whether there is anyone to take a lease. */
  protected get working(): boolean {
    return this.#worker !== undefined
  }

  /** For a run that has no lease and does not wait. */
  protected leaseWithoutSlot(run: Live): void {
    this.#worker?.take(this.lease(run, false))
  }

  close(): void {
    this.#worker?.closed()
    this.#worker = undefined
  }

  #allows(header: RunHeader, agentId: string, rank: number, guard?: Guard): boolean {
    if (!this.#worker || this.#paused) return false
    if (!guard) return true
    if (!isWithinCaps(guard, (id) => this.#agents.get(id)?.active ?? 0)) return false
    const { ready } = this.#queueOf(agentId)
    const [own, next] = [ready.standingOf(header, rank), ready.next(guard.per_party)]
    if (isCapped(own, guard.per_party) || (next && fairOrder(next, own) < 0)) return false
    return guard.rivals.every(({ agent_id, per_party, passes }) => {
      const theirs = this.#agents.get(agent_id)?.ready.next(per_party)
      return !theirs || theirs.rank > rank || theirs.rank === passes
    })
  }

  #queueOf(agentId: string): AgentQueue<Live> {
    let queue = this.#agents.get(agentId)
    if (!queue) this.#agents.set(agentId, (queue = new AgentQueue(agentId)))
    return queue
  }

  #stopWaiting(waiting: Waiting<Live>): void {
    const { ready, delayed, due } = waiting.queue
    this.#waiting.delete(waiting.run.header.id)
    for (const list of [ready, delayed, due]) list.delete(waiting)
  }
}
