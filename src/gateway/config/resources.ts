/** Pools of memory, such as a GPU's, that several agents share. */
import { z } from 'zod'
import { own } from '../../protocol/json.js'
import { nearestHint } from '../../protocol/nearest.js'
import { agentId } from '../../protocol/schemas.js'
import type { Share } from '../agents/settings.js'
import type { commonSettings } from './agent-settings.js'
import { callCycle } from './call-cycles.js'
import { whole } from './values.js'

export const resources = z.record(agentId, z.strictObject({ memory_mb: whole(1) }))

type Resources = z.output<typeof resources>
type Agent = z.output<typeof commonSettings>

/** An agent need not name the pool if there is only one. */
export function shareOf(agent: Agent, pools: Resources): Share | undefined {
  const names = Object.keys(pools)
  const pool = agent.resource ?? (names.length === 1 ? names[0] : undefined)
  const size = pool === undefined ? undefined : own(pools, pool)?.memory_mb
  const need = agent.memory_per_agent_mb
  return size && need ? { pool: pool!, size, need } : undefined
}

export function checkResources(
  { agents, resources: pools }: { agents: Record<string, Agent>; resources: Resources },
  context: z.RefinementCtx,
): void {
  for (const [id, agent] of Object.entries(agents)) {
    const fault = faultOf(id, agent)
    if (!fault) continue
    context.addIssue({ code: 'custom', path: ['agents', id, fault[0]], message: fault[1] })
  }

  function faultOf(id: string, agent: Agent): [key: keyof Agent, message: string] | undefined {
    const { resource, memory_per_agent_mb: need } = agent
    if (resource !== undefined && !own(pools, resource)) {
      const hint = nearestHint(resource, Object.keys(pools))
      return ['resource', `names "${resource}", which is not under resources${hint}`]
    }
    if (need === undefined) {
      return resource ? ['resource', 'needs memory_per_agent_mb beside it'] : undefined
    }
    const share = shareOf(agent, pools)
    if (!share) {
      const example = 'resources: { gpu: { memory_mb: 24000 } }'
      return ['memory_per_agent_mb', `needs a pool, as in "${example}", named by resource`]
    }
    if (need > share.size) {
      return ['memory_per_agent_mb', `is more than all ${share.size} MB of "${share.pool}"`]
    }
    const inPool = (other: string): boolean =>
      Object.hasOwn(agents, other) && shareOf(agents[other]!, pools)?.pool === share.pool
    const chain = callCycle(agents, id, inPool)
    if (!chain) return undefined
    const risk = `which would deadlock once "${share.pool}" is full`
    return ['may_call', `makes the chain ${chain}, ${risk}. Take one of them out of the pool`]
  }
}
