/** The gateway that served this page, and the token that this tab shows it. */
import type { RunSnapshot } from 'paperclip-protocol'
import { createClient } from 'paperclip-protocol/client'

const TOKEN_KEY = 'paperclip-console-token'
const TIMEOUT_MS = 10_000

const prefix = location.pathname.replace(/(\/api\/paperclip)?\/(console|docs)\/?$/, '')
export const url = location.origin + prefix

/** The API's reference, which is served beside this page. */
export const docsUrl = location.pathname.replace(/\/console\/?$/, '/docs')

export const token = sessionStorage.getItem(TOKEN_KEY) ?? undefined
export const client = createClient({ url, token })

/** Reloads, so that nothing of one user is left in the page for the next. */
export function setToken(next: string | undefined): void {
  if (next) sessionStorage.setItem(TOKEN_KEY, next)
  else sessionStorage.removeItem(TOKEN_KEY)
  location.reload()
}

export interface AgentHealth {
  agent_id: string
  health: 'unknown' | 'up' | 'down'
  /** The scope that the agent needs, if this user lacks it. Only an admin gets such an agent. */
  missing_scope?: string
  load?: { waiting: number; active: number }
}

export interface Overview {
  user_id: string
  admin: boolean
  agents: AgentHealth[]
}

export interface AttemptNote {
  /** Present for a durable run, some of whose attempts leave no note. */
  attempt?: number
  agent_id: string
  handshake_ms?: number
  traceback_id?: string
  /** What a REST service said, for an admin. */
  error_reply?: string
}

/** An error from the client or from the console's own routes. */
export type Problem = Error & { code?: string }

export async function getJson<Reply>(address: string, method = 'GET'): Promise<Reply> {
  const response = await fetch(address, {
    method,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: unknown) => {
    throw new Error('The gateway cannot be reached. Check that it is running.', { cause })
  })
  if (response.ok) return (await response.json()) as Reply
  const body = (await response.json().catch(() => ({}))) as {
    payload?: { metadata?: { code: string; error: string } }
  }
  const { code, error } = body.payload?.metadata ?? {}
  const message = error ?? `Something in front of the gateway replied HTTP ${response.status}.`
  throw Object.assign(new Error(message), { code })
}

const get = <Reply>(path: string) => getJson<Reply>(`${url}/api/paperclip/console/${path}`)

export const getOverview = () => get<Overview>('overview')

export const getAttempts = async (id: string) =>
  (await get<{ attempts: AttemptNote[] }>(`attempts/${encodeURIComponent(id)}`)).attempts

/** Gives the id of the new run. */
export async function rerun(id: string): Promise<string> {
  const address = `${url}/api/paperclip/runs/${encodeURIComponent(id)}/rerun`
  return (await getJson<{ payload: { paperclip_id: string } }>(address, 'POST')).payload
    .paperclip_id
}

export const findTraceback = async (id: string) =>
  (await get<{ run?: RunSnapshot }>(`tracebacks/${encodeURIComponent(id)}`)).run
