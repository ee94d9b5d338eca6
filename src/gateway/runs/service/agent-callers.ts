import { refusal } from '../../../protocol/failures.js'
import type { AgentRegistry } from '../../agents/registry.js'
import type { RunStore } from '../../stores/store.js'
import type { Caller } from '../caller.js'
import { isAttemptLive } from '../family.js'
import { readScope, type ScopeTokens } from '../scope-tokens.js'

/**
 * The caller that a scope token stands for, or undefined if the token is of another kind. The token
 * only names an attempt: the user and the rest come from the stored run.
 */
export async function callerOfToken(
  runs: RunStore,
  agents: AgentRegistry,
  tokens: ScopeTokens,
  token: string,
): Promise<Caller | undefined> {
  const scope = readScope(token)
  if (!scope) return undefined
  const run = await runs.get(scope.paperclip_id)
  const isFor = scope.created_at
    ? run?.header.created_at === scope.created_at
    : run?.header.user === scope.user_id
  const live = isFor && isAttemptLive(run, scope.attempt)
  const agent = live && agents.serving(run.state.agent_id, run.state.sent!.backend)
  if (!agent || agent.id !== scope.agent_id || !tokens.signed(token, agent.settings.scope_secret)) {
    throw refusal('unauthorized', 'The scope token is not that of a live attempt.')
  }
  const { id, created_at, user, tenant, scopes } = run.header
  const parent = { id, created_at, attempt: scope.attempt, agent_id: agent.id }
  return { user, tenant, scopes, admin: false, parent }
}
