/**
 * Serves web `Request`s with the gateway's own handler. Each gets a connection in memory to a real
 * HTTP server that listens nowhere, so the routes cannot tell it from any other.
 */
import { createServer, request as httpRequest, type IncomingMessage } from 'node:http'
import { refusal } from '../../../protocol/failures.js'
import { envelope } from '../../../protocol/messages.js'
import { gentleClose } from '../../gentle-close.js'
import type { Log } from '../../log.js'
import { drain } from '../http/body.js'
import type { Handler } from '../http/handler.js'
import { toErrorPayload } from '../refusals.js'
import { MemorySocket } from './memory-socket.js'
import { requestOptions, sendBody, toResponse } from './messages.js'

/** Generous, since the app's server has already applied its own limit. */
const MAX_HEADER_BYTES = 1024 * 1024

export interface FetchServer {
  fetch(request: Request): Promise<Response>
  close(): Promise<void>
}

export function createFetchServer(handler: Handler, log: Log): FetchServer {
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, response) => {
    // The rest of a refused body is read first, as a browser looks at no reply until it has sent all.
    response.once('finish', () => void drain(request).then(() => request.socket.destroy()))
    handler(request, response)
  })

  function exchange(request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      const [near, far] = MemorySocket.pair()
      const outgoing = httpRequest({ ...requestOptions(request), createConnection: () => near })
      server.emit('connection', far)
      let reply: IncomingMessage | undefined
      let left = false

      /** To the routes, this is a caller's socket closing. */
      function leave(reason?: unknown): void {
        left = true
        const error = reason as Error
        if (request.signal.aborted) resolve(callerLeft())
        else reject(error)
        // A reply that is whole stays readable, as it may say why the body was not wanted.
        if (!reply?.complete) reply?.destroy(error)
        near.destroy()
        far.destroy()
      }
      // This holds the request too, whose signal follows the app's only until it is collected.
      const abort = (): void => leave(request.signal.reason)
      request.signal.addEventListener('abort', abort)
      far.once('close', () => request.signal.removeEventListener('abort', abort))

      outgoing.on('response', (message) => {
        // The body's reader finds an error when it next reads.
        reply = message.on('error', () => {})
        resolve(toResponse(request, reply, leave))
      })
      outgoing.on('error', () => {
        if (!reply && !left) resolve(hungUp(log))
      })
      sendBody(request, outgoing, far).catch(leave)
    })
  }

  return {
    async fetch(request) {
      if (request.signal.aborted) return callerLeft()
      if (request.bodyUsed) {
        throw new TypeError(
          "The request's body has already been read. Give the gateway the request before any body parser has it.",
        )
      }
      return exchange(request)
    },
    close: gentleClose(server),
  }
}

/** 499 is nginx's status for a caller that left. A framework would log a rejection as the app's fault. */
const callerLeft = (): Response => new Response(null, { status: 499 })

/** Stands for a connection that the gateway has cut before it replied. */
function hungUp(log: Log): Response {
  const message = 'The gateway is stopping, or the request had stalled. Try again shortly.'
  const body = envelope('response', toErrorPayload(log, refusal('overloaded', message)))
  return Response.json(body, { status: 503, headers: { 'retry-after': '1' } })
}
