/** One tool, called over HTTP: the WebSocket does not tell bad arguments from a failure. */
import { clip, isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { contentText } from '../foreign/contracts.js'
import { lostByStatus, parseReply, type HttpCalls } from '../foreign/http-calls.js'
import { Lost, Reported, type Job, type Result } from '../foreign/service.js'
import { WRONG_TOKEN } from './handshake.js'
import { redacted } from './redaction.js'

interface Call {
  url: string
  token: string
  tool: string
  sessionKey: string
}

export async function invokeTool(job: Job, http: HttpCalls, call: Call): Promise<Result> {
  const { url, token, tool, sessionKey } = call
  const reply = await http.send(job, {
    url: new URL('tools/invoke', url),
    headers: { authorization: `Bearer ${token}` },
    json: { tool, args: job.request.input, sessionKey },
  })
  const text = redacted(await http.text(reply), token)
  const failure = (code: string, what: string) =>
    new Reported({ code, error: `OpenClaw's ${tool} tool ${what}` }, clip(text, 4_000))
  const forbidden = () => failure('forbidden', "was refused by OpenClaw's policy.")

  switch (reply.statusCode) {
    case 200: {
      const { content, details } = fieldOf(parseReply(text), 'result')
      // A tool that fails softly still gets `ok: true`.
      const status = isObject(details) && details.status
      if (status === 'forbidden') throw forbidden()
      if (status === 'error') throw failure('agent_error', 'failed.')
      return { data: { text: contentText(content), content, details } }
    }
    case 400: {
      const reason = contentText(fieldOf(parseReply(text), 'error').message)
      throw failure('invalid_payload', `refused its arguments: ${clip(reason)}`)
    }
    case 401:
      throw new Lost({ how: 'refused', what: WRONG_TOKEN })
    case 403:
      throw forbidden()
    case 404:
      throw failure('tool_unavailable', 'does not exist, or OpenClaw does not offer it over HTTP.')
    case 413:
      throw failure('invalid_payload', 'was given more input than OpenClaw takes.')
    case 500:
      throw failure('agent_error', 'failed.')
    default:
      // OpenClaw's 429 is a lockout, which another try does not help.
      throw lostByStatus(reply, text, [408, 503])
  }
}

function fieldOf(body: unknown, name: string): JsonObject {
  const field = isObject(body) && body[name]
  if (isObject(field)) return field
  throw new Lost({ how: 'garbled', what: `sent a reply with no ${name}` })
}
