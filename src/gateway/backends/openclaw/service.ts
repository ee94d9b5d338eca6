/** OpenClaw as an agent: turns over its WebSocket, and single tools over HTTP. */
import type { BackendHost } from '../backend.js'
import { withFilesInline } from '../foreign/attachments.js'
import { actionOf, CHAT } from '../foreign/contracts.js'
import { isTurn } from '../foreign/history.js'
import { HttpCalls } from '../foreign/http-calls.js'
import { Reported, type Service } from '../foreign/service.js'
import { contractFor, messageIn } from './contract.js'
import { SharedSocket } from './shared-socket.js'
import { redacted } from './redaction.js'
import { sessionKeyOf, sessionOfTurn } from './session.js'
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
      const { action } = job.request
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
      if (tool) {
        return redacted(await invokeTool(job, http, { url, token, tool, sessionKey }), token)
      }
      const request = await withFilesInline(job.request, host)
      const session = isTurn(request)
        ? await sessionOfTurn(request, socket)
        : { sessionKey, ...messageIn(request.input) }
      job.signal.throwIfAborted()
      return redacted(await takeTurn(job, shared, socket, session, token), token)
    },
    async close() {
      await Promise.all([shared.close(), http.close()])
    },
  }
}
