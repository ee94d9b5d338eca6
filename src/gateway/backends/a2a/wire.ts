/** The SDK's `fetch`: the gateway's own HTTP, with its limits and its account of what was sent. */
import { fromFetch, toResponse } from '../../outgoing-http/index.js'
import { boundedStream, isEventStream } from '../foreign/event-stream.js'
import { HttpCalls, lostByStatus, withinJsonLimits, type Caller } from '../foreign/http-calls.js'
import { Lost } from '../foreign/service.js'
import { hasMoreParts, tryJson } from '../json-replies.js'
import type { A2aSettings } from './settings.js'

/** The SDK makes an object of each item in a list, whatever it is. It leaves an agent's own data be. */
const MAX_PARTS = 300_000

function vet(text: string): string {
  withinJsonLimits(text)
  if (text.length > MAX_PARTS && hasMoreParts(tryJson(text), MAX_PARTS, ['data', 'metadata'])) {
    throw new Lost({ how: 'garbled', what: `sent a message of over ${MAX_PARTS} parts` })
  }
  return text
}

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

  /** Any status but 2xx is a `Lost`. */
  fetcher(caller: Omit<Caller, 'signal'> = {}): typeof fetch {
    return async (address, init = {}) => {
      const request = fromFetch(address as string | URL, init)
      const own = this.isHome(request.url) ? this.#settings.headers : {}
      const reply = await this.#http.send(
        { ...caller, signal: init.signal! },
        { ...request, headers: { ...own, ...request.headers } },
      )
      if (isEventStream(reply)) return toResponse(reply, boundedStream(reply, this.#maxBytes, vet))
      const text = await this.#http.text(reply)
      if (reply.statusCode >= 300) throw lostByStatus(reply, text)
      return toResponse(reply, vet(text))
    }
  }

  close(): Promise<void> {
    return this.#http.close()
  }
}
