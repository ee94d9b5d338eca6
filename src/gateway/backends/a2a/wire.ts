/** The SDK's `fetch`: the gateway's own HTTP, with its limits and its account of what was sent. */
import { createParser, type EventSourceMessage } from 'eventsource-parser'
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

function metered({ body }: Reply, maxBytes: number): ReadableStream<Uint8Array> {
  const events = eventsIn(body, maxBytes)
  return new ReadableStream(
    {
      async pull(stream) {
        const next = await events.next().catch(rethrowAsLost)
        if (next.done) stream.close()
        else stream.enqueue(Buffer.from(next.value))
      },
      cancel: () => void body.on('error', () => {}).destroy(),
    },
    // An error empties a stream's queue, and the event with the task's id might be in it.
    { highWaterMark: 0 },
  )
}

/** Gives every event before the first that is too large. */
async function* eventsIn(body: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<string> {
  const events: EventSourceMessage[] = []
  let overflowed = false
  const parser = createParser({
    maxBufferSize: maxBytes,
    onEvent: (event) => void events.push(event),
    onError: ({ type }) => void (overflowed ||= type === 'max-buffer-size-exceeded'),
  })
  const decoder = new TextDecoder()
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }))
    for (const { event = 'message', data } of events.splice(0)) {
      if (Buffer.byteLength(data) > maxBytes) throw tooLarge(maxBytes)
      yield `event: ${event}\ndata: ${data.replaceAll('\n', '\ndata: ')}\n\n`
    }
    if (overflowed) throw tooLarge(maxBytes)
  }
}

function rethrowAsLost(error: unknown): never {
  if (error instanceof Lost) throw error
  throw new Lost({ how: 'broken', what: 'lost its connection', cause: messageOf(error) })
}
