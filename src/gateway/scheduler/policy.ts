/** Which waiting runs get a slot. Nothing here touches a store or a clock. */
import type { AgentView, Grant, Guard, Limit } from '../stores/store.js'
import { isInFlight } from './place.js'

/** How many runs have a slot at each agent. */
export type Active = ReadonlyMap<string, number>

export const activeIn = (view: readonly AgentView[]): Map<string, number> =>
  new Map(view.map(({ agent_id, active }) => [agent_id, active]))

/** The rules that follow from one set of limits. */
export class Policy {
  readonly #limits: ReadonlyMap<string, Limit>
  readonly #pools = new Map<string, string[]>()

  constructor(limits: ReadonlyMap<string, Limit>) {
    this.#limits = limits
    for (const [agentId, { share }] of limits) {
      if (share) this.#pools.set(share.pool, [...(this.#pools.get(share.pool) ?? []), agentId])
    }
  }

  has(agentId: string): boolean {
    return this.#limits.has(agentId)
  }

  isLimited(agentId: string): boolean {
    const limit = this.#limits.get(agentId)
    return limit !== undefined && (limit.slots !== Infinity || limit.share !== undefined)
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
    const { slots, share } = this.#limits.get(agentId)!
    const rivals = this.rivalsOf(agentId)
    const caps: Guard['caps'] = []
    if (slots !== Infinity) caps.push({ weights: [[agentId, 1]], max: slots - 1 })
    if (share) {
      const needOf = (id: string): number => this.#limits.get(id)!.share!.need
      caps.push({ weights: rivals.map((id) => [id, needOf(id)]), max: share.size - share.need })
    }
    return { caps, first_among: rivals.filter((id) => id === agentId || this.#hasSlot(id, active)) }
  }

  /** The runs that start next, in order. The view must hold the rivals of each agent in it. */
  plan(view: readonly AgentView[]): Grant[] {
    const active = activeIn(view)
    const ready: Grant[] = view
      // Only a gateway that has the agent knows its limits.
      .filter(({ agent_id }) => this.has(agent_id))
      .flatMap(({ agent_id, ready }) => ready.map((run) => ({ agent_id, ...run })))
      .sort((a, b) => a.rank - b.rank)
    const heldUp = new Set<string>()
    const grants: Grant[] = []
    for (const run of ready) {
      const { agent_id } = run
      // An attempt in flight keeps its slot, whatever the limit has become.
      if (this.isLimited(agent_id) && !isInFlight(run.rank)) {
        if (heldUp.has(agent_id) || !this.#hasSlot(agent_id, active)) continue
        run.guard = this.guardFor(agent_id, active)
        if (!isWithinCaps(run.guard, (id) => active.get(id) ?? 0)) {
          for (const rival of this.rivalsOf(agent_id)) heldUp.add(rival)
          continue
        }
      }
      active.set(agent_id, active.get(agent_id)! + 1)
      grants.push(run)
    }
    return grants
  }

  #hasSlot(agentId: string, active: Active): boolean {
    return (active.get(agentId) ?? 0) < this.#limits.get(agentId)!.slots
  }
}

export const isWithinCaps = ({ caps }: Guard, activeAt: (agentId: string) => number): boolean =>
  caps.every(
    ({ weights, max }) =>
      weights.reduce((sum, [id, weight]) => sum + activeAt(id) * weight, 0) <= max,
  )
