/** Agents' limits, in the forms that BullMQ and the scripts take. */
import type { Limit } from '../wide-store.js'

export type Limits = ReadonlyMap<string, Limit>

/** How many of an agent's jobs may be active. In a pool, one more stands ready to ask for room. */
export function concurrencyOf({ slots, share }: Limit): number {
  return share ? Math.min(slots, Math.floor(share.size / share.need) + 1) : slots
}

/** An agent and then those that share its pool, as JSON; or '' if nothing limits it. */
export function roomOf(limits: Limits, agentId: string): string {
  const own = limits.get(agentId)
  if (!own || concurrencyOf(own) === Infinity) return ''
  const mates = [...limits].filter(
    ([id, { share }]) => id !== agentId && share && share.pool === own.share?.pool,
  )
  const agents = [[agentId, own] as const, ...mates].map(([id, { slots, share }]) => ({
    id,
    slots: Math.min(slots, Number.MAX_SAFE_INTEGER),
    need: share?.need ?? 0,
  }))
  return JSON.stringify({ size: own.share?.size ?? 0, agents })
}
