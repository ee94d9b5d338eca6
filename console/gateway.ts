/** The gateway that served this page, and the token that this tab shows it. */
import type { RunSnapshot } from 'paperclip-protocol'
import { createClient } from 'paperclip-protocol/client'
import type { AttemptNote, Overview } from './replies.js'

const TOKEN_KEY = 'paperclip-console-token'
const TIMEOUT_MS = 10_000

const prefix = location.pathname.replace(/(\/api\/paperclip)?\/(console|docs)\/?$/, '')
export const url = location.origin + prefix

/** The address of what is served beside this page. */
export const beside = (name: 'console' | 'docs' | 'openapi.json'): string =>
  location.origin + location.pathname.replace(/(console|docs)\/?$/, name)

export const token = sessionStorage.getItem(TOKEN_KEY) ?? undefined
export const client = createClient({ url, token })

/** Reloads, so that nothing of one user is left in the page for the next. */
export function setToken(next: string | undefined): void {
  if (next) sessionStorage.setItem(TOKEN_KEY, next)
  else sessionStorage.removeItem(TOKEN_KEY)
  location.reload()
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

/** Calls a route under `/api/paperclip`. */
export const api = <Reply>(path: string, method?: 'POST') =>
  getJson<Reply>(`${url}/api/paperclip/${path}`, method)

export const getOverview = () => api<Overview>('console/overview')

export const getAttempts = async (id: string) =>
  (await api<{ attempts: AttemptNote[] }>(`console/attempts/${encodeURIComponent(id)}`)).attempts

/** Gives the id of the new run. */
export async function rerun(id: string): Promise<string> {
  const path = `runs/${encodeURIComponent(id)}/rerun`
  return (await api<{ payload: { paperclip_id: string } }>(path, 'POST')).payload.paperclip_id
}

export const findTraceback = async (id: string) =>
  (await api<{ run?: RunSnapshot }>(`console/tracebacks/${encodeURIComponent(id)}`)).run
