import type { JsonObject } from '../../protocol/messages.js'
import type { RunHeader } from './run.js'

/** Who is asking, as an edge has established it. */
export interface Caller {
  user: string
  scopes: readonly string[]
  /** Sees every user's runs. */
  admin: boolean
  /** With auth on: what agents are told of the user. Absent, `context.user_id` is the caller's. */
  claims?: JsonObject
}

/** Everyone, on a gateway without `auth`. */
export const LOCAL: Caller = { user: 'local', scopes: [], admin: true }

/** Where a request came from. */
export interface Origin {
  request_ip?: string
  user_agent?: string
  traceparent?: string
  gateway_url?: string
}

export function maySee(caller: Caller, run: RunHeader): boolean {
  return caller.admin || caller.user === run.user
}
