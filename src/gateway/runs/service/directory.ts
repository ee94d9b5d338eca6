/** What a caller may know of the agents, and which of them it may call. */
import { refusal } from '../../../protocol/failures.js'
import type { AgentContract } from '../../../protocol/messages.js'
import { nearestHint } from '../../../protocol/nearest.js'
import type { Agent } from '../../agents/agent.js'
import type { AgentRegistry } from '../../agents/registry.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { Caller } from '../caller.js'

const HEALTH_MAX_AGE_MS = 10_000

export interface AgentHealth {
  agent_id: string
  health: Agent['health']
  /** The agent's `requires_scope`, if the caller lacks it. */
  missing_scope?: string
  /** Counts every user's runs, so only an admin gets it. */
  load?: { waiting: number; active: number }
}

const mayCall = (agents: AgentRegistry, { parent }: Caller, agentId: string): boolean =>
  !parent || agents.serving(parent.agent_id)?.settings.may_call.includes(agentId) === true

function missingScope({ settings }: Agent, { scopes }: Caller): string | undefined {
  const scope = settings.requires_scope
  return scope === undefined || scopes.includes(scope) ? undefined : scope
}

const callable = (agents: AgentRegistry, caller: Caller): Agent[] =>
  [...agents.all.values()].filter(({ id }) => mayCall(agents, caller, id))

export const contractsFor = (agents: AgentRegistry, caller: Caller): AgentContract[] =>
  callable(agents, caller).flatMap(({ current }) => current?.contract.json ?? [])

/** The agent that a request names. Throws a refusal if there is none, or the caller may not call it. */
export function agentToCall(agents: AgentRegistry, caller: Caller, id: string): Agent {
  if (!mayCall(agents, caller, id)) {
    const message = `Agent "${caller.parent!.agent_id}" may not call "${id}". Add it to its may_call.`
    throw refusal('forbidden', message)
  }
  const agent = agents.all.get(id)
  if (!agent) {
    const hint = nearestHint(id, agents.all.keys())
    throw refusal('tool_unavailable', `There is no agent "${id}"${hint}.`)
  }
  const scope = missingScope(agent, caller)
  if (scope !== undefined) {
    throw refusal('forbidden', `Agent "${id}" needs a token with the scope "${scope}".`)
  }
  return agent
}

/** The agent for a call that names only an action: the first that has it, else a catch-all. */
export async function agentWithAction(
  agents: AgentRegistry,
  caller: Caller,
  action: string,
): Promise<string> {
  const first = (fits: (agent: Agent) => unknown) => [...agents.all.values()].find(fits)
  const hasIt = ({ current }: Agent) => current?.contract.action(action)
  // An agent that is still starting may turn out to have it.
  const likely = first((one) => hasIt(one) ?? (!one.current && one.health === 'unknown'))
  if (likely && !likely.current) await agents.tried
  const agent = first(hasIt) ?? first((one) => one.settings.catch_all && !one.current)
  if (agent) return agent.id
  const actions = contractsFor(agents, caller).flatMap((contract) => Object.keys(contract.actions))
  const hint = nearestHint(action, actions)
  throw refusal('tool_unavailable', `No agent has the action "${action}"${hint}.`)
}

/** What was last seen of each agent. One that has not been asked lately is asked, for next time. */
export async function healthFor(
  agents: AgentRegistry,
  scheduler: Pick<Scheduler, 'load'>,
  caller: Caller,
): Promise<AgentHealth[]> {
  const loads = caller.admin ? await scheduler.load() : undefined
  return callable(agents, caller).map((agent) => {
    void agent.refresh(HEALTH_MAX_AGE_MS)
    const load = loads && (loads.get(agent.id) ?? { waiting: 0, active: 0 })
    return {
      agent_id: agent.id,
      health: agent.health,
      missing_scope: missingScope(agent, caller),
      load,
    }
  })
}
