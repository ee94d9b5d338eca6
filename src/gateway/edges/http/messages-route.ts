/** `POST /api/paperclip`: a request, a cancel, an answer, or a 1.0 agent's event. */
import type { IncomingMessage } from 'node:http'
import { refusal } from '../../../protocol/failures.js'
import { envelope } from '../../../protocol/messages.js'
import type { Origin } from '../../runs/caller.js'
import type { Started } from '../../runs/service/admission.js'
import { readCallerMessage, replyVersion } from '../caller-message.js'
import { handshakeOf } from '../peer-messages.js'
import { gatewayUrl, publicBase } from './addresses.js'
import { readMessage } from './body.js'
import { API, sendJson, sendOutcome, whenClosed, type Call, type Route } from './call.js'
import { acceptsStream, EventStream, streamJournals } from './event-stream.js'

export const messagesRoute: Route = {
  method: 'POST',
  path: API,
  // In two functions, since one that waits keeps all its variables, and so would keep the message.
  handle: (call) => take(call).then((run) => run && answer(call, run)),
}

interface Taken {
  started: Started
  /** The request asks for the run to be cancelled if its caller disconnects. */
  tied: boolean
}

/** Stores a request. Any other message is answered here. */
async function take(call: Call): Promise<Taken | void> {
  const { site, caller } = call
  let message: ReturnType<typeof readCallerMessage>
  try {
    const body = await readMessage(call)
    call.version = replyVersion(body)
    message = readCallerMessage(body, caller)
  } catch (error) {
    site.service.countRefusal(error)
    throw error
  }
  call.paperclip_id = message.payload.paperclip_id
  switch (message.type) {
    case 'request': {
      const started = await site.service.start(caller, message.payload, originOf(call))
      return { started, tied: message.payload.meta?.on_disconnect === 'cancel' }
    }
    case 'cancel':
      return sendJson(call, 200, await site.service.cancel(caller, message.payload))
    case 'answer':
      return sendJson(call, 200, await site.service.answer(caller, message.payload))
    case 'event':
      await site.service.callBack(caller, message.payload)
      return sendJson(call, 200, {})
    case 'watch':
      throw refusal('invalid_request', `Over HTTP, watch with GET ${API}/runs/{id}/events.`)
  }
}

async function answer(call: Call, { started, tied }: Taken): Promise<void> {
  const { site, request, response, caller, version } = call
  const { service } = site
  const { id, joined } = started
  call.paperclip_id = id
  call.upload?.release()

  const mode = version === '1.0' ? 'wait' : modeOf(request)
  if (mode === 'async') {
    response.setHeader('location', `${publicBase(call)}${API}/runs/${id}`)
    response.setHeader('preference-applied', 'respond-async')
    return sendJson(call, 202, handshakeOf(started))
  }
  if (!joined && (version === '1.0' || tied)) cancelOnDisconnect(call, id)
  if (mode === 'wait') {
    const outcome = await service.response(started, response)
    return outcome && sendOutcome(call, outcome, envelope('response', outcome, version))
  }

  const subscription = await service.watch(caller, id, 0)
  const stream = new EventStream(call)
  stream.begin(handshakeOf(started))
  return streamJournals(call, stream, [subscription!], true)
}

function modeOf(request: IncomingMessage): 'wait' | 'stream' | 'async' {
  if (/\brespond-async\b/i.test(String(request.headers.prefer))) return 'async'
  return acceptsStream(request) ? 'stream' : 'wait'
}

/** Cancels the run if the caller closes the connection before the gateway has ended it. */
export function cancelOnDisconnect({ site, response, caller }: Call, paperclip_id: string): void {
  const cancel = site.service.cancelLater(caller, paperclip_id)
  whenClosed(response, () => response.writableEnded || cancel())
}

export function originOf(call: Call): Origin {
  const { headers, socket } = call.request
  // Only the last entry is the trusted proxy's own word; the caller may have written the others.
  const forwarded = call.site.config.server.trust_proxy && headers['x-forwarded-for']
  const address = forwarded ? String(forwarded).split(',').at(-1)!.trim() : socket.remoteAddress
  return {
    request_ip: address?.replace(/^::ffff:/, ''),
    user_agent: headers['user-agent'],
    traceparent: headers.traceparent as string | undefined,
    gateway_url: gatewayUrl(call.site.config.server, socket, call.prefix),
  }
}
