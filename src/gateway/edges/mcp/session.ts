/**
 * Before 2026-07-28, a client cancels and answers in requests of their own, which may reach any
 * gateway. So nothing is kept of a session: its id tells one client from another, and says whether
 * that client can show a form.
 */
import { randomUUID } from 'node:crypto'
import { isJSONRPCResponse, type ClientCapabilities } from '@modelcontextprotocol/server'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { hasCode } from '../dialect.js'
import type { Call } from '../http/call.js'
import { runIdOf } from '../run-ids.js'
import { showsForms } from './form.js'
import { readTicket, settle } from './questions.js'

const HEADER = 'mcp-session-id'
const SESSION_ID = /^[0-9a-f-]{36}\.(forms|plain)$/

export const CLIENT_CANCELLED = 'the MCP client cancelled the call'

export interface McpSession {
  id: string
  showsForms: boolean
}

export function openSession({ response }: Call, capabilities: ClientCapabilities): void {
  response.setHeader(HEADER, `${randomUUID()}.${showsForms(capabilities) ? 'forms' : 'plain'}`)
  response.appendHeader('access-control-expose-headers', HEADER)
}

export function sessionOf({ request }: Call): McpSession | undefined {
  const [id, kind] = SESSION_ID.exec(String(request.headers[HEADER])) ?? []
  return id ? { id, showsForms: kind === 'forms' } : undefined
}

/** Request ids are small numbers that every client uses, so the user and the session count too. */
export function runIdFor(
  call: Call,
  session: McpSession,
  requestId: string | number,
): Promise<string> {
  return runIdOf(call, 'mcp', session.id, requestId)
}

/** Acts on a cancel or on the reply to a question, and says whether the message was either. */
export async function handleCancelOrReply(
  call: Call,
  session: McpSession,
  message: JsonObject,
): Promise<boolean> {
  const cancel = (paperclip_id: string, reason: string) =>
    call.site.service.cancel(call.caller, { paperclip_id, reason })
  const { requestId } = isObject(message.params) ? message.params : {}
  const ticket = isJSONRPCResponse(message) && readTicket(message.id)
  try {
    if (ticket) {
      // The call's stream may be on another gateway, so the question cannot be put again.
      const reply = 'result' in message ? message.result : { action: 'cancel' }
      const misfit = await settle(call, ticket, reply)
      if (misfit) await cancel(ticket.paperclip_id, misfit)
    } else if (message.method === 'notifications/cancelled' && isRequestId(requestId)) {
      await cancel(await runIdFor(call, session, requestId), CLIENT_CANCELLED)
    } else return false
  } catch (error) {
    if (!hasCode(error, 'unknown_run')) throw error
  }
  return true
}

const isRequestId = (id: unknown) => typeof id === 'string' || typeof id === 'number'
