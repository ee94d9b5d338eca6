/** The cache is no second store: it is the retained runs, found by a key. */
import { createHash } from 'node:crypto'
import { canonicalJson } from '../../protocol/json.js'
import type { ResultPayload } from '../../protocol/messages.js'
import type { Agent } from './agent.js'
import type { Pinned } from './contracts.js'
import type { RunHeader, RunRequest } from './run.js'
import { CACHE } from './settings.js'
import type { Store } from './store.js'
import { readResponse } from './views.js'

/** The key of a request's results, if the agent's settings let the cache serve them. */
export function cacheKey(
  agent: Agent,
  pinned: Pinned | undefined,
  { user, agent_id, action }: RunHeader,
  { input, context: { debug, ...context } }: RunRequest,
): string | undefined {
  if (!agent.settings.fallback.includes(CACHE) || !agent.isIdempotent(action, pinned)) {
    return undefined
  }
  const parts = [user, agent_id, pinned?.contract.json.version, action, input, context]
  return createHash('sha256').update(canonicalJson(parts)).digest('base64url')
}

export async function cachedResult(
  store: Store,
  key: string | undefined,
): Promise<ResultPayload | undefined> {
  const run = key === undefined ? undefined : await store.cached(key)
  const response = run && (await readResponse(store, run))
  return response?.status === 'error' ? undefined : response
}
