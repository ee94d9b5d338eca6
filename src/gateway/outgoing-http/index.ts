/**
 * All HTTP that the gateway sends goes through here. It names the gateway, honours the proxy
 * variables, and decodes replies. It follows no redirect, never retries, and has no timeout once it
 * has connected: the caller's signal is the limit.
 */
import { Readable } from 'node:stream'
import { parseJson } from '../../protocol/parse-json.js'
import { version } from '../package-version.js'
import { readText, type Reply } from './body.js'
import { routeTo, type Route } from './route.js'
import { Transfer, type Receiver } from './transfer.js'

export { readText, ReplyTooLarge, UnreadableReply, type Reply, type ReplyHeaders } from './body.js'
export { knock } from './route.js'
export type { Receiver, Transfer } from './transfer.js'

export const USER_AGENT = `paperclip/${version}`

export interface OutgoingRequest {
  url: string | URL
  /** GET by default. */
  method?: string
  /** Of two names that differ only in case, the later wins. An undefined one is left out. */
  headers?: Record<string, string | undefined>
  body?: string | Readable
}

export interface RequestOptions extends OutgoingRequest {
  signal?: AbortSignal | null
  /** Called as the request is about to be written. */
  onSending?: () => void
}

/** Keeps its connections until it is closed. */
export class OutgoingHttp {
  readonly #routes = new Map<string, Route>()
  #closed = false

  /** The fastest way, with no promise or stream. `receiver` may be called before this returns. */
  dispatch({ url, method = 'GET', headers, body }: OutgoingRequest, receiver: Receiver): Transfer {
    const transfer = new Transfer(receiver)
    try {
      const target = typeof url === 'string' ? new URL(url) : url
      const { origin, pathname, search } = target
      const route = this.#routes.get(origin) ?? this.#open(target)
      const sent: Record<string, string | undefined> = { 'user-agent': USER_AGENT }
      for (const [name, value] of route.headers) sent[name] = value
      for (const name in headers) sent[name.toLowerCase()] = headers[name]
      const path = route.prefix + pathname + search
      route.dispatcher.dispatch({ origin, path, method, headers: sent, body }, transfer)
    } catch (error) {
      transfer.onResponseError(undefined, error as Error)
    }
    return transfer
  }

  /** Resolves with a reply of any status, once its headers have come. See `readText`. */
  request({ signal, onSending, ...request }: RequestOptions): Promise<Reply> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      let failure: Error | undefined
      const chunks = new Readable({ read: () => transfer.resume() })
      const end = (error?: Error): void => {
        signal?.removeEventListener('abort', abort)
        if ((failure ??= error)) reject(failure)
        chunks.push(null)
      }
      const discard = (reason = new Error('The reply is given up.')): void => {
        transfer.abort()
        end(reason)
      }
      const abort = (): void => discard(signal!.reason as Error)
      async function* body(): AsyncGenerator<Buffer> {
        try {
          yield* chunks as AsyncIterable<Buffer>
          if (failure) throw failure
        } finally {
          if (!chunks.readableEnded) discard()
        }
      }
      signal?.addEventListener('abort', abort)
      const transfer = this.dispatch(request, {
        // Not at once, so that `transfer` is there for an abort that this leads to.
        onSending: () => onSending && queueMicrotask(onSending),
        onHead: (statusCode, headers) =>
          resolve({ statusCode, headers, body: body(), discard: () => discard() }),
        onData: (chunk) => chunks.push(chunk),
        onEnd: end,
        onError: end,
      })
    })
  }

  /** A `fetch` for a library. It sends only text, and reads each reply whole, up to `maxBytes`. */
  fetcher(maxBytes: number): (url: string | URL, init?: RequestInit) => Promise<Response> {
    return async (url, init) => {
      const reply = await this.request(fromFetch(url, init))
      return toResponse(reply, await readText(reply, maxBytes))
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#routes.values()].map(({ dispatcher }) => dispatcher.destroy()))
  }

  #open(url: URL): Route {
    if (this.#closed) throw new Error('the gateway is stopping')
    const route = routeTo(url)
    this.#routes.set(url.origin, route)
    return route
  }
}

/** The request that the arguments of `fetch` stand for. */
export function fromFetch(url: string | URL, init: RequestInit = {}): RequestOptions {
  const { method = 'GET', body, signal } = init
  if (body && typeof body !== 'string') throw new TypeError('Only text can be sent as a body.')
  const headers = Object.fromEntries(new Headers(init.headers))
  return { url, method, headers, body: body ?? undefined, signal }
}

/** A reply for a library that expects `fetch`. Its `json()` has the limits of `parseJson`. */
export function toResponse(reply: Reply, body: string | ReadableStream<Uint8Array>): Response {
  const headers = Object.entries(reply.headers).map(([name, value]) => [name, String(value)])
  const response = new Response(body || null, {
    status: reply.statusCode,
    headers: headers as [string, string][],
  })
  return Object.assign(response, { json: async () => parseJson(await response.text()) })
}
