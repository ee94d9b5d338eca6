/** The cache is no second store: it is the retained runs, found by a key. */
import { createHash } from 'node:crypto'
import type { CompiledContract } from '../../protocol/compiled-contract.js'
import { canonicalJson } from '../../protocol/json.js'
import type { JsonObject, ResultPayload } from '../../protocol/messages.js'
import type { Agent } from '../agents/agent.js'
import type { RunHeader, RunRequest } from './run.js'
import { CACHE, isIdempotent, type AgentSettings } from '../agents/settings.js'
import { shareResult, type FileStores } from '../files/holders.js'
import { readResponse } from './views.js'

/** The key of a request's results, if the agent's settings let the cache serve them. */
export function cacheKey(
  settings: AgentSettings,
  contract: CompiledContract | undefined,
  { user, agent_id, action, turn }: RunHeader,
  { input, context: { debug, ...context }, injected: { claims } }: RunRequest,
): string | undefined {
  if (!settings.fallback.includes(CACHE) || !isIdempotent(settings, contract, action)) {
    return undefined
  }
  // The same message has another answer after another history.
  if (turn) return undefined
  const parts = [user, agent_id, contract?.json.version, action, input, context]
  // The agent may answer, or refuse, by any claim that it is told.
  if (claims !== undefined) parts.push(claims as JsonObject)
  return createHash('sha256').update(canonicalJson(parts)).digest('base64url')
}

export async function cachedResult(
  stores: FileStores,
  agent: Agent,
  header: RunHeader,
  request: RunRequest,
): Promise<ResultPayload | undefined> {
  const store = stores.runs
  const find = async (injected: JsonObject) => {
    const key = cacheKey(agent.settings, agent.current?.contract, header, { ...request, injected })
    const run = key === undefined ? undefined : await store.cached(key)
    const stored = run && (await store.request(run.header))
    const same =
      canonicalJson([stored?.injected.claims]) === canonicalJson([request.injected.claims])
    return same ? run : undefined
  }
  // Format 1 left the claims out of the key, so they are compared as well.
  const run = (await find(request.injected)) ?? (await find({}))
  const response = run && (await readResponse(store, run))
  if (!response || response.status === 'error') return undefined
  return (await shareResult(stores, response.data, run.header, header)) ? response : undefined
}
