/** The SDK's `fetch`: the gateway's own HTTP, with its limits and its account of what was sent. */
import { createParser } from 'eventsource-parser'
import { messageOf } from '../../../protocol/failures.js'
import { HttpCalls, lostByStatus, type Reply } from '../foreign/http-calls.js'
import { Lost } from '../foreign/service.js'
import type { A2aSettings } from './settings.js'

export const tooLarge = (maxBytes: number): Lost =>
  new Lost({ how: 'garbled', what: `sent a reply of more than ${maxBytes} bytes` })

export class Wire {
  readonly #http: HttpCalls
  readonly #settings: A2aSettings
  readonly #maxBytes: number

  constructor(settings: A2aSettings, maxBytes: number) {
    this.#http = new HttpCalls(maxBytes)
    this.#settings = settings
    this.#maxBytes = maxBytes
  }

  /** Whether an address is at the configured origin, the only one that gets `headers`. */
  isHome(url: string | URL): boolean {
    return new URL(url).origin === new URL(this.#settings.url).origin
  }

  /** Calls `started` as a request leaves. Any status but 2xx is a `Lost`. */
  fetcher(started?: () => void): typeof fetch {
    return async (address, { method = 'GET', body, signal, ...init } = {}) => {
      const url = address as string | URL
      const headers = new Headers(this.isHome(url) ? this.#settings.headers : {})
      new Headers(init.headers).forEach((value, name) => headers.set(name, value))
      const reply = await this.#http.send(
        { signal: signal!, started },
        {
          url,
          method,
          headers: Object.fromEntries(headers),
          body: typeof body === 'string' ? JSON.parse(body) : undefined,
        },
      )
      const type = String(reply.headers['content-type'])
      const typed = { headers: { 'content-type': type } }
      const ok = reply.statusCode < 300
      if (ok && type.startsWith('text/event-stream')) {
        return new Response(metered(reply, this.#maxBytes), typed)
      }
      const text = await this.#http.text(reply).catch(rethrowAsLost)
      if (!ok) throw lostByStatus(reply, text)
      return new Response(text, typed)
    }
  }

  close(): Promise<void> {
    return this.#http.close()
  }
}

/** Passes a stream on until one of its events is too large. */
function metered({ body }: Reply, maxBytes: number): ReadableStream<Uint8Array> {
  const meter = createParser({
    maxBufferSize: maxBytes,
    onEvent({ data }) {
      if (Buffer.byteLength(data) > maxBytes) throw tooLarge(maxBytes)
    },
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw tooLarge(maxBytes)
    },
  })
  const decoder = new TextDecoder()
  const chunks = (body as AsyncIterable<Buffer>)[Symbol.asyncIterator]()
  return new ReadableStream({
    async pull(stream) {
      const next = await chunks.next().catch(rethrowAsLost)
      if (next.done) return stream.close()
      meter.feed(decoder.decode(next.value, { stream: true }))
      stream.enqueue(next.value)
    },
    cancel: () => void body.on('error', () => {}).destroy(),
  })
}

function rethrowAsLost(error: unknown): never {
  if (error instanceof Lost) throw error
  throw new Lost({ how: 'broken', what: 'lost its connection', cause: messageOf(error) })
}
