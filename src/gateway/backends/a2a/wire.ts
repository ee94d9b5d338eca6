/** The SDK's `fetch`: the gateway's own HTTP, with its limits and its account of what was sent. */
import { boundedStream, isEventStream } from '../foreign/event-stream.js'
import { HttpCalls, lostByStatus } from '../foreign/http-calls.js'
import { toLost } from '../foreign/service.js'
import type { A2aSettings } from './settings.js'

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
      const typed = { headers: { 'content-type': String(reply.headers['content-type']) } }
      if (isEventStream(reply)) return new Response(boundedStream(reply, this.#maxBytes), typed)
      const text = await this.#http.text(reply).catch((error) => Promise.reject(toLost(error)))
      if (reply.statusCode >= 300) throw lostByStatus(reply, text)
      return new Response(text, typed)
    }
  }

  close(): Promise<void> {
    return this.#http.close()
  }
}
