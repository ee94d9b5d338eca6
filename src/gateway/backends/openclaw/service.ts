/** OpenClaw as an agent: turns over its WebSocket, and single tools over HTTP. */
import { createHash } from 'node:crypto'
import { decodeJwt } from 'jose'
import type { AgentRequestPayload } from '../../../protocol/messages.js'
import type { BackendHost } from '../backend.js'
import { actionOf, CHAT } from '../foreign/contracts.js'
import { HttpCalls } from '../foreign/http-calls.js'
import { Reported, type Service } from '../foreign/service.js'
import { contractFor, messageIn } from './contract.js'
import { SharedSocket } from './shared-socket.js'
import { redacted } from './redaction.js'
import type { OpenClawSettings } from './settings.js'
import { invokeTool } from './tool.js'
import { takeTurn } from './turn.js'

export function openclawService(
  { url, token, tools }: OpenClawSettings,
  host: BackendHost,
): Service {
  const shared = new SharedSocket(url, token, host.log)
  const http = new HttpCalls(host.maxMessageBytes)
  const contract = contractFor(tools)
  return {
    contract,
    describe: () => shared.socket().then(() => contract),
    async perform(job) {
      const { action, input } = job.request
      const sessionKey = sessionKeyOf(job.request)
      const tool = tools.find((name) => actionOf(name) === action)
      // A `contract` setting may name more than `tools` does.
      if (!tool && action !== CHAT) {
        const error = `"${action}" is not among this agent's tools.`
        throw new Reported({ code: 'tool_unavailable', error })
      }
      // Tools wait for the socket too, so that a wrong token is not tried again by each of them.
      const socket = await shared.socket()
      job.signal.throwIfAborted()
      const result = tool
        ? await invokeTool(job, http, { url, token, tool, sessionKey })
        : await takeTurn(job, shared, socket, { message: messageIn(input), sessionKey, token })
      return redacted(result, token)
    },
    async close() {
      await Promise.all([shared.close(), http.close()])
    },
  }
}

/**
 * A hash, because OpenClaw ignores letter case in a key and gives meaning to its colons. The user
 * comes from the gateway's own token; `context.user_id`, which is unchecked without auth, can only
 * divide that user's sessions further. A run with no `session_id` has a session to itself,
 * which a later run that takes its id does not inherit.
 */
function sessionKeyOf({ agent_id, paperclip_id, context }: AgentRequestPayload): string {
  const { user_id, created_at } = decodeJwt(context.scope_token as string)
  const conversation = context.session_id || { paperclip_id, created_at }
  const owner = JSON.stringify([agent_id, user_id, context.user_id, conversation])
  return `paperclip:${createHash('sha256').update(owner).digest('hex')}`
}
