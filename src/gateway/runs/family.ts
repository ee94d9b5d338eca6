/** Parents and children: what a scope token may do, and what passes from one run to the next. */
import { refusal } from '../../protocol/failures.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { Caller } from './caller.js'
import { isChildOf, isSameRun, type Run, type RunHeader, type RunKey } from './run.js'
import { readScope } from './scope-tokens.js'
import type { Services } from './services.js'
import type { RunFilter, Store } from '../stores/wide-store.js'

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

/** The run with this key, unless it has been deleted. */
export async function findRun(store: Store, key: RunKey): Promise<Run | undefined> {
  const run = await store.get(key.id)
  return run && isSameRun(run.header, key) ? run : undefined
}

export async function parentOf(store: Store, child: RunHeader): Promise<Run | undefined> {
  const run = child.parent && (await store.get(child.parent.id))
  return run && isChildOf(child, run.header) ? run : undefined
}

/** A run's children, a page at a time, without those of an earlier run that had its id. */
export async function* childrenOf(
  store: Store,
  parent: RunKey & { user: string },
): AsyncIterable<Run[]> {
  for await (const runs of pagesOf(store, { parent_id: parent.id })) {
    yield runs.filter(({ header }) => isChildOf(header, parent))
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
  const isFor = scope.created_at
    ? run?.header.created_at === scope.created_at
    : run?.header.user === scope.user_id
  const agent = isFor && isAttemptLive(run, scope.attempt) && agents.serving(run.state.agent_id)
  if (!agent || agent.id !== scope.agent_id || !tokens.signed(token, agent.settings.scope_secret)) {
    throw refusal('unauthorized', 'The scope token is not that of a live attempt.')
  }
  const { id, created_at, user, scopes } = run.header
  const parent = { id, created_at, attempt: scope.attempt, agent_id: agent.id }
  return { user, scopes, admin: false, parent }
}

export function mayCall({ agents }: Services, { parent }: Caller, agentId: string): boolean {
  return !parent || agents.serving(parent.agent_id)?.settings.may_call.includes(agentId) === true
}

/** What a child's context takes from its parent's, whatever the calling agent sent. */
export async function inheritance(store: Store, parent: RunKey): Promise<JsonObject> {
  const request = await store.request(parent)
  const { user_id, claims, traceparent } = { ...request?.context, ...request?.injected }
  return { user_id, claims, traceparent }
}
