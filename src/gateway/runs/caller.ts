import type { JsonObject } from '../../protocol/messages.js'
import { isChildOf, type RunHeader, type RunKey } from './run.js'

/** Who is asking, as an edge has established it. */
export interface Caller {
  user: string
  /** Users of one tenant share their slots. It gives no right to each other's runs. */
  tenant?: string
  scopes: readonly string[]
  /** Sees every user's runs. */
  admin: boolean
  /** With auth on: what agents are told of the user. Absent, `context.user_id` is the caller's. */
  claims?: JsonObject
  /** When its token expires, in milliseconds since 1970. Its streams end then. */
  expires_at?: number
  /** Present if an agent is calling, with the scope token of this run's live attempt. */
  parent?: RunKey & { attempt: number; agent_id: string }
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
  if (mayControl(caller, run)) return true
  return !caller.parent && run.visible_to !== undefined && caller.scopes.includes(run.visible_to)
}

/** Whether the caller may cancel, answer and delete the run. */
export function mayControl(caller: Caller, run: RunHeader): boolean {
  if (caller.parent) return isChildOf(run, { ...caller.parent, user: caller.user })
  return caller.admin || caller.user === run.user
}

/** A question with a scope is for a supervisor, who is never the run's own user unless auth is off. */
export function mayAnswer(caller: Caller, run: RunHeader, scope: string | undefined): boolean {
  if (scope === undefined || caller === LOCAL) return mayControl(caller, run)
  if (caller.parent || caller.user === run.user) return false
  return caller.admin || caller.scopes.includes(scope)
}
