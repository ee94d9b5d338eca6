import type { RunHeader } from '../../runs/run.js'
import type { Limit } from '../store.js'
import type { LiveRun } from './live-runs.js'

const RANK = { high: 0, normal: 1, low: 2 }

const precedes = (a: LiveRun, b: LiveRun): boolean =>
  (RANK[a.header.priority] - RANK[b.header.priority] || a.n - b.n) < 0

interface Lane {
  /** Those that could start now, best first. */
  ready: LiveRun[]
  /** Everything in the lane that has no slot, a retry that is not yet due included. */
  timers: Map<LiveRun, NodeJS.Timeout>
  active: Set<LiveRun>
}

/** The runs that wait for each agent, and the slots that they wait for. */
export class Line {
  readonly #lanes = new Map<string, Lane>()
  readonly #laneOf = new Map<LiveRun, string>()
  readonly #hand: (run: LiveRun, slot: boolean) => void
  #limits: ReadonlyMap<string, Limit> = new Map()
  #open = false

  constructor(hand: (run: LiveRun, slot: boolean) => void) {
    this.#hand = hand
  }

  /** While the line is closed, no slots are given. */
  setOpen(open: boolean): void {
    this.#open = open
    for (const agentId of this.#lanes.keys()) this.#fill(agentId)
  }

  setLimits(limits: ReadonlyMap<string, Limit>): void {
    this.#limits = limits
    this.setOpen(this.#open)
  }

  /** Whether a new run would start at once. */
  hasRoom({ agent_id, priority }: Pick<RunHeader, 'agent_id' | 'priority'>): boolean {
    const next = this.#nextAmong(agent_id)
    const overtakes = !next || RANK[priority] < RANK[next.header.priority]
    return overtakes && this.#hasSlot(agent_id) && this.#fits(agent_id)
  }

  join(run: LiveRun): void {
    const { agent_id, sent, not_before = 0, due_at } = run.state
    const lane = this.#lanes.get(agent_id) ?? { ready: [], timers: new Map(), active: new Set() }
    this.#lanes.set(agent_id, lane)
    this.#laneOf.set(run, agent_id)
    if (run.signals.cancel) return this.#hand(run, false)

    const now = Date.now()
    const ripe = not_before <= now
    // A retry keeps its place, which may be ahead of a run that waits for memory.
    const next = this.#nextAmong(agent_id)
    const isNext = ripe && (!next || precedes(run, next))
    // An attempt that is in flight has its slot, whatever the limit has become.
    if (sent || (isNext && this.#hasSlot(agent_id) && this.#fits(agent_id))) {
      return this.#start(lane, run)
    }
    if (ripe) lane.ready.splice(placeOf(run, lane.ready), 0, run)
    const wakeAt = ripe ? due_at : Math.min(not_before, due_at)
    const wake = (): void => {
      if (Date.now() >= due_at) return this.expedite(run)
      this.#stopWaiting(lane, run)
      this.join(run)
    }
    lane.timers.set(run, setTimeout(wake, wakeAt - now))
  }

  /** Hands over a waiting run at once, without a slot. */
  expedite(run: LiveRun): void {
    const lane = this.#lanes.get(this.#laneOf.get(run)!)
    if (!lane?.timers.has(run)) return
    this.#stopWaiting(lane, run)
    this.#hand(run, false)
  }

  /** Takes a run out of the line, and passes its slot on. */
  leave(run: LiveRun): void {
    const agentId = this.#laneOf.get(run)
    if (agentId === undefined) return
    const lane = this.#lanes.get(agentId)!
    this.#laneOf.delete(run)
    this.#stopWaiting(lane, run)
    lane.active.delete(run)
    // Even a run that only waited may have held up smaller ones.
    this.#fill(agentId)
  }

  load(): Map<string, { waiting: number; active: number }> {
    const busy = [...this.#lanes].filter(([, lane]) => lane.timers.size + lane.active.size > 0)
    return new Map(
      busy.map(([id, lane]) => [id, { waiting: lane.timers.size, active: lane.active.size }]),
    )
  }

  close(): void {
    this.#open = false
    for (const lane of this.#lanes.values()) lane.timers.forEach((timer) => clearTimeout(timer))
  }

  #fill(agentId: string): void {
    for (let run; (run = this.#nextAmong(agentId));) {
      const id = this.#laneOf.get(run)!
      if (!this.#fits(id)) return
      const lane = this.#lanes.get(id)!
      this.#stopWaiting(lane, run)
      this.#start(lane, run)
    }
  }

  /** The best run that waits for nothing but room in this agent's pool, if it has one. */
  #nextAmong(agentId: string): LiveRun | undefined {
    let best: LiveRun | undefined
    for (const id of this.#poolMates(agentId)) {
      const first = this.#lanes.get(id)?.ready[0]
      if (first && this.#hasSlot(id) && (!best || precedes(first, best))) best = first
    }
    return best
  }

  #hasSlot(agentId: string): boolean {
    return this.#open && this.#active(agentId) < (this.#limits.get(agentId)?.slots ?? Infinity)
  }

  #fits(agentId: string): boolean {
    const share = this.#limits.get(agentId)?.share
    if (!share) return true
    const usedBy = (id: string): number => this.#active(id) * this.#limits.get(id)!.share!.need
    return this.#poolMates(agentId).reduce((sum, id) => sum + usedBy(id), share.need) <= share.size
  }

  #poolMates(agentId: string): string[] {
    const pool = this.#limits.get(agentId)?.share?.pool
    if (pool === undefined) return [agentId]
    return [...this.#limits].filter(([, { share }]) => share?.pool === pool).map(([id]) => id)
  }

  #active(agentId: string): number {
    return this.#lanes.get(agentId)?.active.size ?? 0
  }

  #start(lane: Lane, run: LiveRun): void {
    lane.active.add(run)
    this.#hand(run, true)
  }

  #stopWaiting(lane: Lane, run: LiveRun): void {
    clearTimeout(lane.timers.get(run))
    if (!lane.timers.delete(run)) return
    const place = placeOf(run, lane.ready)
    if (lane.ready[place] === run) lane.ready.splice(place, 1)
  }
}

function placeOf(run: LiveRun, ready: readonly LiveRun[]): number {
  let [low, high] = [0, ready.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (precedes(ready[middle]!, run)) low = middle + 1
    else high = middle
  }
  return low
}
