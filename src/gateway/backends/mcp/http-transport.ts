/** The SDK's transport, on the gateway's own HTTP: no timeout but the run's, and a size limit. */
import {
  isJSONRPCRequest,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client'
import { clip, isObject } from '../../../protocol/json.js'
import { fromFetch, toResponse } from '../../outgoing-http/index.js'
import type { BackendHost } from '../../runs/backend.js'
import { boundedStream, isEventStream } from '../foreign/event-stream.js'
import { lostByStatus, type HttpCalls } from '../foreign/http-calls.js'
import { Lost } from '../foreign/service.js'
import type { Call } from './call.js'

interface Options {
  url: string
  headers?: Record<string, string>
  http: HttpCalls
  host: BackendHost
  /** The call on whose behalf the present request is made. */
  call(): Call | undefined
}

type Send = StreamableHTTPClientTransport['send']

export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #options: Options

  constructor(options: Options) {
    super(new URL(options.url), {
      requestInit: { headers: options.headers },
      fetch: (url, init) => fetchWith(options, url, init),
    })
    this.#options = options
  }

  /** For a request, rejects once no reply can come. The SDK would wait for its timeout. */
  override send(...[message, options]: Parameters<Send>): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) {
      return super.send(message, options)
    }
    const call = message.method === 'tools/call' ? this.#options.call() : undefined
    return new Promise((_, reject) => {
      const lost = (): void => reject(new Lost({ how: 'broken', what: 'lost its connection' }))
      super
        .send(message, {
          ...options,
          // An older server is told of a cancel, but may never end the call's stream.
          requestSignal: options?.requestSignal ?? call?.signal,
          // A reply that did come settles the request first.
          onRequestStreamEnd: () => setImmediate(lost),
        })
        .catch((error: Error) => reject(call ? this.#explain(error) : error))
    })
  }

  #explain(error: Error): Error {
    if (!(error instanceof SdkHttpError)) return error
    const { status } = error
    const cause = clip(error.message, 4_000)
    // 404 is the specification's word for a forgotten session, and 400 that of many servers.
    if (this.sessionId !== undefined && (status === 404 || status === 400)) {
      return new Lost({ how: 'unsent', what: 'has ended its session', cause })
    }
    const how = status >= 400 && status < 500 ? 'refused' : 'errored'
    return new Lost({ how, what: `answered with HTTP ${status}`, cause, status })
  }
}

async function fetchWith(options: Options, url: string | URL, init: RequestInit = {}) {
  const body: unknown = typeof init.body === 'string' ? JSON.parse(init.body) : undefined
  const call = options.call()
  const isCall = call !== undefined && isObject(body) && body.method === 'tools/call'
  const reply = await options.http.send(
    { signal: init.signal!, started: isCall ? () => call.job.started() : undefined },
    fromFetch(url, init),
  )
  const status = reply.statusCode
  if (isEventStream(reply)) {
    const { log, maxMessageBytes } = options.host
    const events = boundedStream(reply, maxMessageBytes, ({ closure }) => {
      // The SDK may resume after a break, but an oversize event would only come again.
      if (closure.how !== 'garbled') return
      log.warn(`the agent ${closure.what}`)
      call?.lose(closure)
    })
    return toResponse(reply, events)
  }
  const text = await options.http.text(reply)
  // The SDK reads a 400 or 404 itself. Of the others it would drop `Retry-After`.
  if (isCall && status > 400 && status !== 404) throw lostByStatus(reply, text)
  return toResponse(reply, text)
}
