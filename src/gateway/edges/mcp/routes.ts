/** `/mcp`: each HTTP request gets an MCP server of its own, which ends with it. */
import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCRequest,
  ProtocolErrorCode,
  Server,
  type CallToolRequestParams,
} from '@modelcontextprotocol/server'
import { refusal } from '../../../protocol/failures.js'
import { hasMoreValuesThan, isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import type { Log } from '../../log.js'
import { version } from '../../package-version.js'
import { checkParsed } from '../caller-message.js'
import { readMessage } from '../http/body.js'
import { whenClosed, type Call, type Route } from '../http/call.js'
import { EventStream } from '../http/event-stream.js'
import { openSession, sessionOf, handleCancelOrReply } from './session.js'
import { ToolCall } from './tool-call.js'
import { Tools } from './tools.js'

/** The SDK builds an error for each faulty value that it is shown, so it is shown no more. */
const MAX_VALUES = 10_000

export function mcpRoutes(log: Log): Route[] {
  const tools = new Tools(log)
  const refuse = ({ response }: Call): void => void response.writeHead(405, { allow: 'POST' }).end()
  return [
    { method: 'POST', path: '/mcp', handle: (call) => serve(call, tools) },
    { method: 'GET', path: '/mcp', handle: refuse },
    { method: 'DELETE', path: '/mcp', handle: refuse },
  ]
}

async function serve(call: Call, tools: Tools): Promise<void> {
  const { site, response } = call
  const message = await readMessage(call)
  if (!isObject(message)) {
    throw refusal('invalid_request', 'Send one JSON-RPC message. Batches are not supported.')
  }
  const outline = withoutArguments(message)
  if (hasMoreValuesThan(MAX_VALUES, outline)) {
    const limit = `Beside a tool's arguments, an MCP message may hold ${MAX_VALUES} values.`
    throw refusal('invalid_request', `${limit} Send fewer.`)
  }
  checkParsed(outline)
  const session = sessionOf(call)
  if (session && (await handleCancelOrReply(call, session, message))) {
    return void response.writeHead(202).end()
  }
  if (isInitializeRequest(message)) openSession(call, message.params.capabilities)

  const handler = createMcpHandler(
    ({ era }) => {
      const server = new Server({ name: 'paperclip', version }, { capabilities: { tools: {} } })
      server.setRequestHandler('tools/list', () => ({ tools: tools.list(call) }))
      server.setRequestHandler('tools/call', (_, { mcpReq }) => {
        // The SDK has checked these, but its copy lacks the arguments.
        const params = message.params as CallToolRequestParams
        const peer = era === 'modern' ? { era } : { era, session }
        return new ToolCall(call, server, mcpReq, peer).serve(tools, params)
      })
      return server
    },
    {
      // A call streams from its start, so that heartbeats keep a silent one open.
      responseMode: message.method === 'tools/call' ? 'sse' : 'auto',
      keepAliveMs: 0,
      onerror: (error) => site.log.debug({ cause: error.message }, 'an MCP message was refused'),
    },
  )
  const reply = await handler.fetch(toWebRequest(call), { parsedBody: outline })
  await relay(call, reply, isJSONRPCRequest(message) ? message.id : null)
}

/** A tool's arguments are for its contract to judge. The SDK would only copy them. */
function withoutArguments(message: JsonObject): JsonObject {
  const { params } = message
  if (!isObject(params) || !isObject(params.arguments)) return message
  return { ...message, params: { ...params, arguments: {} } }
}

/** The SDK reads only the headers, and learns of the connection's end by the signal. */
function toWebRequest({ request, response }: Call): Request {
  const closed = new AbortController()
  const headers = Object.entries(request.headers)
    .filter(([name]) => /^(accept|content-type|mcp-.*)$/.test(name))
    .map(([name, value]): [string, string] => [name, String(value)])
  const web = new Request('http://localhost/mcp', {
    method: 'POST',
    headers,
    signal: closed.signal,
  })
  // Holds the request too: its signal follows ours only until it is collected.
  whenClosed(response, () => closed.abort(web.url))
  return web
}

async function relay(call: Call, reply: Response, id: string | number | null): Promise<void> {
  if (!reply.body || !reply.headers.get('content-type')?.startsWith('text/event-stream')) {
    const headers = { ...Object.fromEntries(reply.headers), 'cache-control': 'no-store' }
    const body = await reply.text()
    return void call.response.writeHead(reply.status, headers).end(body)
  }
  const stream = new ReplyStream(call, id).open()
  for await (const frame of reply.body.pipeThrough(new TextDecoderStream())) {
    await stream.send(frame)
  }
  stream.finish()
}

/** MCP clients cannot resume a call here, so one that the gateway ends early is told why. */
class ReplyStream extends EventStream {
  readonly #call: Call
  readonly #id: string | number | null

  constructor(call: Call, id: string | number | null) {
    super(call)
    this.#call = call
    this.#id = id
  }

  finish(): void {
    super.end()
  }

  override end(): void {
    const { response, paperclip_id } = this.#call
    const run = paperclip_id ? ` Read the run ${paperclip_id} for its outcome.` : ''
    const message = `The gateway is stopping, or your token has expired.${run}`
    const error = { code: ProtocolErrorCode.InternalError, message }
    if (!response.writableEnded) this.begin({ jsonrpc: '2.0', id: this.#id, error })
    super.end()
  }
}
