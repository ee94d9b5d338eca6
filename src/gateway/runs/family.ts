/** Parents and children: what a scope token may do, and what passes from one run to the next. */
import { refusal } from '../../protocol/failures.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { Caller } from './caller.js'
import type { Run } from './run.js'
import { readScope } from './scope-tokens.js'
import type { Services } from './services.js'
import type { RunFilter, Store } from './store.js'

const PAGE = 200

/** Every run that fits a filter, a page at a time. */
export async function* pagesOf(
  store: Store,
  filter: Omit<RunFilter, 'limit' | 'cursor'>,
): AsyncIterable<Run[]> {
  let cursor: string | null | undefined
  while (cursor !== null) {
    const page = await store.list({ ...filter, limit: PAGE, cursor })
    if (page.runs.length > 0) yield page.runs
    cursor = page.next_cursor
  }
}

export function isAttemptLive(run: Run | undefined, attempt: number): run is Run {
  return run?.state.sent !== undefined && run.state.attempt === attempt
}

/**
 * The caller that a scope token stands for, or undefined if the token is of another kind. The token
 * only names an attempt: the user and the rest come from the stored run.
 */
export async function identify(services: Services, token: string): Promise<Caller | undefined> {
  const { store, agents, tokens } = services
  const scope = readScope(token)
  if (!scope) return undefined
  const run = await store.get(scope.paperclip_id)
  const agent = isAttemptLive(run, scope.attempt) && agents.serving(run.state.agent_id)
  if (!agent || agent.id !== scope.agent_id || !tokens.signed(token, agent.settings.scope_secret)) {
    throw refusal('unauthorized', 'The scope token is not that of a live attempt.')
  }
  const { id, user, scopes } = run.header
  return { user, scopes, admin: false, parent: { id, attempt: scope.attempt, agent_id: agent.id } }
}

export function mayCall({ agents }: Services, { parent }: Caller, agentId: string): boolean {
  return !parent || agents.serving(parent.agent_id)?.settings.may_call.includes(agentId) === true
}

/** What a child's context takes from its parent's, whatever the calling agent sent. */
export async function inheritance(store: Store, parentId: string): Promise<JsonObject> {
  const request = await store.request(parentId)
  const { user_id, claims, traceparent } = { ...request?.context, ...request?.injected }
  return { user_id, claims, traceparent }
}
