/** The SDK's transport, on the gateway's own HTTP: no timeout but the run's, and a size limit. */
import {
  isJSONRPCRequest,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client'
import { clip, isObject } from '../../../protocol/json.js'
import type { Log } from '../../log.js'
import { fromFetch, toResponse } from '../../outgoing-http/index.js'
import type { BackendHost } from '../backend.js'
import { boundedStream, isEventStream } from '../foreign/event-stream.js'
import { lostByStatus, withinJsonLimits, type HttpCalls } from '../foreign/http-calls.js'
import { Lost } from '../foreign/service.js'
import { tryJson } from '../json-replies.js'
import type { Call } from './call.js'
import { prepare } from './incoming.js'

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
    if (this.sessionId !== undefined && status === 404) {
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
    {
      signal: init.signal!,
      started: isCall ? () => call.job.started() : undefined,
      // A stream that is taken up again after a break is the call's too.
      resumed: isCall || init.method === 'GET' ? async () => call?.job.resumed() : undefined,
    },
    fromFetch(url, init),
  )
  const status = reply.statusCode
  const { log, maxMessageBytes } = options.host
  const vet = (text: string): string => prepared(text, log)
  if (isEventStream(reply)) {
    const events = boundedStream(reply, maxMessageBytes, vet, ({ closure }) => {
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
  return toResponse(reply, vet(text))
}

/** The SDK parses the text itself, and deals with any that is not JSON. */
function prepared(text: string, log: Log): string {
  const parsed = tryJson(text)
  if (parsed === undefined) return withinJsonLimits(text)
  for (const message of Array.isArray(parsed) ? parsed : [parsed]) prepare(message, log)
  return JSON.stringify(parsed)
}
