/** A2A's JSON-RPC binding, over the gateway's own HTTP. */
import { createHash } from 'node:crypto'
import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AgentCard, formatSSEEvent } from '@a2a-js/sdk'
import {
  A2A_ERROR_CODE,
  ContentTypeNotSupportedError,
  JsonRpcRequestMalformedError,
  toJsonRpcError,
  VersionNotSupportedError,
} from '@a2a-js/sdk/errors'
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server'
import { z } from 'zod'
import { PaperclipError } from '../../../protocol/failures.js'
import { check } from '../../../protocol/issues.js'
import { describeDetails } from '../../../protocol/json.js'
import { malformed } from '../caller-message.js'
import { readMessage } from '../http/body.js'
import { releaseUpload, sendJson, type Call, type Route } from '../http/call.js'
import { EventStream } from '../http/event-stream.js'
import { cardOf } from './card.js'
import { toA2aError } from './errors.js'
import { handlerFor } from './handler.js'

const MAX_PARTS = 1000

const rpcRequest = z.object({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.int()]).nullish(),
  method: z.string().min(1),
  params: z.unknown().optional(),
})

const text = z.string().nullish()
const part = z
  .object({ text, raw: text, url: text, data: z.unknown().optional() })
  .refine((one) => (one.text ?? one.data ?? one.raw ?? one.url) != null, 'must have text or data')
const parts = z
  .array(z.unknown())
  .max(MAX_PARTS, `must be at most ${MAX_PARTS}`)
  .pipe(z.array(part))

/** The SDK's reader checks nothing: it would turn an object into the text "[object Object]". */
const rpcParams = z.object({
  message: z.object({ messageId: text, contextId: text, taskId: text, parts }).optional(),
})

async function serve(call: Call): Promise<void> {
  let body: unknown
  try {
    body = await readMessage(call)
  } catch (error) {
    // The handler refuses a body that is left unread, as it must also drain it.
    if (!(error instanceof PaperclipError) || ['too_large', 'overloaded'].includes(error.code))
      throw error
    const { code, message } = error
    const unread =
      code === 'unsupported_media_type'
        ? new ContentTypeNotSupportedError(message)
        : new JsonRpcRequestMalformedError({ message, envelopeCode: A2A_ERROR_CODE.PARSE_ERROR })
    return reply(call, failed(call, null, unread))
  }

  const rpc = check(rpcRequest, body)
  if (rpc.details) {
    const message = `${describeDetails('request', rpc.details)}.`
    const envelopeCode = A2A_ERROR_CODE.INVALID_REQUEST
    const invalid = new JsonRpcRequestMalformedError({ message, envelopeCode })
    return reply(call, failed(call, null, invalid))
  }
  await dispatch(call, rpc.value).catch((error) => {
    // Like the gateway's own streams, this one breaks, and its reader subscribes again.
    if (call.response.headersSent) throw error
    reply(call, failed(call, rpc.value.id ?? null, error))
  })
}

async function dispatch(call: Call, { params = {}, ...rpc }: z.output<typeof rpcRequest>) {
  const { request, response, query } = call
  const version = request.headers[A2A_VERSION_HEADER.toLowerCase()] ?? query.get(A2A_VERSION_HEADER)
  if (String(version).split('.', 2).join('.') !== A2A_PROTOCOL_VERSION) {
    throw new VersionNotSupportedError(
      `Only A2A ${A2A_PROTOCOL_VERSION} is served. Send the header "${A2A_VERSION_HEADER}: ${A2A_PROTOCOL_VERSION}".`,
    )
  }
  checkParams(params)

  const transport = new JsonRpcTransportHandler(handlerFor(call, () => dropParts(call, params)))
  const outcome = await transport.handle({ ...rpc, params }, new ServerCallContext())
  if (!(Symbol.asyncIterator in outcome)) {
    // A failure of our own has set a status. This one is the SDK's reader, failing on a value.
    const { code } = (outcome.error ?? {}) as { code?: number }
    if (code === A2A_ERROR_CODE.INTERNAL_ERROR && response.statusCode === 200) {
      const message = 'has a list or an object where A2A takes text or a number'
      throw malformed('params', [{ path: '', message }])
    }
    return reply(call, outcome)
  }

  // The stream opens with its first message, so that a refusal is a plain response.
  const first = await outcome.next()
  const stream = new EventStream(call)
  stream.begin(first.value!)
  for await (const message of outcome) {
    await stream.send(formatSSEEvent(message))
    if (response.writableEnded) return
  }
  stream.end()
}

function checkParams(params: unknown): void {
  const { details } = check(rpcParams, params)
  if (details) throw malformed('params', details)
}

/** The SDK keeps `params` for as long as the call lasts. */
function dropParts(call: Call, params: unknown): void {
  ;(params as { message: { parts: unknown[] } }).message.parts = []
  releaseUpload(call, params)
}

function failed(call: Call, id: string | number | null, error: unknown): object {
  return { jsonrpc: '2.0', id, error: toJsonRpcError(toA2aError(call, error)) }
}

function reply(call: Call, message: object): void {
  const { response } = call
  if (response.statusCode === 503) response.setHeader('retry-after', '1')
  sendJson(call, response.statusCode, message)
}

function card(call: Call): void {
  const { request, response } = call
  const body = JSON.stringify(AgentCard.toJSON(cardOf(call)))
  const etag = `"${createHash('sha256').update(body).digest('base64url')}"`
  const headers = { etag, 'cache-control': 'private, max-age=60' }
  if (request.headers['if-none-match'] === etag) return void response.writeHead(304, headers).end()
  response.writeHead(200, {
    ...headers,
    'content-type': 'application/json; charset=utf-8',
    'x-content-type-options': 'nosniff',
  })
  response.end(body)
}

export const routes: Route[] = [
  { method: 'POST', path: '/a2a/:agent_id', handle: serve },
  { method: 'GET', path: '/a2a/:agent_id/.well-known/agent-card.json', handle: card },
]
