/** Which waiting runs get a slot. Nothing here touches a store or a clock. */
import type { AgentView, Grant, Guard, Limit } from '../stores/store.js'
import { fairOrder } from './fairness.js'
import { WaitingLine, type Candidate } from './waiting-line.js'
import { isInFlight } from './place.js'

/** How many runs have a slot at each agent. */
type Active = ReadonlyMap<string, number>

export const activeIn = (view: readonly AgentView[]): Map<string, number> =>
  new Map(view.map(({ agent_id, active }) => [agent_id, active]))

/** The rules that follow from one set of limits. */
export class Policy {
  /** The caps of the agents that have one for each party. */
  readonly perParty = new Map<string, number>()
  readonly #limits: ReadonlyMap<string, Limit>
  readonly #pools = new Map<string, string[]>()

  constructor(limits: ReadonlyMap<string, Limit>) {
    this.#limits = limits
    for (const [agentId, { share, per_party }] of limits) {
      if (per_party !== undefined) this.perParty.set(agentId, per_party)
      if (share) this.#pools.set(share.pool, [...(this.#pools.get(share.pool) ?? []), agentId])
    }
  }

  has(agentId: string): boolean {
    return this.#limits.has(agentId)
  }

  isLimited(agentId: string): boolean {
    const limit = this.#limits.get(agentId)
    if (!limit) return false
    return limit.slots !== Infinity || limit.share !== undefined || limit.per_party !== undefined
  }

  /** The agents whose runs compete with this one's: those of its pool, or else itself alone. */
  rivalsOf(agentId: string): string[] {
    const share = this.#limits.get(agentId)?.share
    return share ? this.#pools.get(share.pool)! : [agentId]
  }

  /**
   * When one more run of a limited agent may start. It must fit, and be the first in its pool, so that
   * small runs cannot starve a large one. A rival that has no slot free holds nobody up.
   */
  guardFor(agentId: string, active: Active): Guard {
    const { slots, share, per_party } = this.#limits.get(agentId)!
    const rivals = this.rivalsOf(agentId)
    const caps: Guard['caps'] = []
    if (slots !== Infinity) caps.push({ weights: [[agentId, 1]], max: slots - 1 })
    if (share) {
      const needOf = (id: string): number => this.#limits.get(id)!.share!.need
      caps.push({ weights: rivals.map((id) => [id, needOf(id)]), max: share.size - share.need })
    }
    const others = rivals
      .filter((id) => id !== agentId && this.#hasSlot(id, active))
      .map((agent_id) => ({ agent_id, per_party: this.perParty.get(agent_id) }))
    return { caps, per_party, rivals: others }
  }

  /**
   * The runs that start next, in order. The view must hold the rivals of each agent in it. Where it
   * shows too little of a lane, the plan may be wrong from there on, and its guards then refuse it.
   */
  plan(view: readonly AgentView[]): Grant[] {
    const active = activeIn(view)
    const lines = new Map<string, WaitingLine>()
    for (const agent of view) {
      // Only a gateway that has the agent knows its limits.
      if (agent.lanes.length === 0 || !this.has(agent.agent_id)) continue
      lines.set(agent.agent_id, new WaitingLine(agent, this.perParty.get(agent.agent_id)))
    }
    const grants: Grant[] = []
    for (const agentId of lines.keys()) {
      const rivals = this.rivalsOf(agentId)
      const theirLines = rivals.flatMap((id) => lines.get(id) ?? [])
      for (const id of rivals) lines.delete(id)
      for (let grant; (grant = this.#grantNext(theirLines, active));) grants.push(grant)
    }
    return grants
  }

  /** Whether, after these grants, runs that the view did not show might start too. */
  hasRoomAfter(view: readonly AgentView[], grants: readonly Grant[]): boolean {
    return view.some(({ agent_id, active, waiting }) => {
      const own = grants.filter((grant) => grant.agent_id === agent_id)
      if (own.length === 0 || own.length === waiting) return false
      return !own.at(-1)!.guard || active + own.length < this.#limits.get(agent_id)!.slots
    })
  }

  /** Takes the first run of these rivals' lines, and counts it as active. Nothing passes one that does not fit. */
  #grantNext(lines: readonly WaitingLine[], active: Map<string, number>): Grant | undefined {
    const candidates = lines
      .flatMap((line) => line.next() ?? [])
      .filter(({ agent_id, rank }) => isInFlight(rank) || this.#hasSlot(agent_id, active))
    const first = firstInPool(candidates)
    if (!first) return undefined
    const { agent_id, id, rank } = first
    const grant: Grant = { agent_id, id, rank }
    // An attempt in flight keeps its slot, whatever the limit has become.
    if (this.isLimited(agent_id) && !isInFlight(rank)) {
      grant.guard = this.guardFor(agent_id, active)
      if (!isWithinCaps(grant.guard, (id) => active.get(id) ?? 0)) return undefined
      for (const rival of grant.guard.rivals) {
        rival.passes = candidates.find((other) => other.agent_id === rival.agent_id)?.rank
      }
    }
    first.take()
    active.set(agent_id, active.get(agent_id)! + 1)
    return grant
  }

  #hasSlot(agentId: string, active: Active): boolean {
    return (active.get(agentId) ?? 0) < this.#limits.get(agentId)!.slots
  }
}

/** Among the next runs of a pool's agents, one party's go by rank, and parties by the fair order. */
const firstInPool = (candidates: readonly Candidate[]): Candidate | undefined =>
  candidates
    .filter((one) => !candidates.some(({ party, rank }) => party === one.party && rank < one.rank))
    .sort(fairOrder)[0]

export const isWithinCaps = ({ caps }: Guard, activeAt: (agentId: string) => number): boolean =>
  caps.every(
    ({ weights, max }) =>
      weights.reduce((sum, [id, weight]) => sum + activeAt(id) * weight, 0) <= max,
  )
