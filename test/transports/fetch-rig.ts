import type { Gateway, GatewayOptions } from '../../src/gateway/index.js'
import { caller } from '../support/caller.js'
import { buildGateway, type Config } from '../support/gateway.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'

/** Only ever a name in a `Request`: nothing connects to it. */
export const ORIGIN = 'http://app.test'
export const API = `${ORIGIN}/api/paperclip`

/** `gateway.fetch`, unbound, in the shape of the global `fetch`. */
export const fetchOf =
  ({ fetch }: Gateway): typeof globalThis.fetch =>
  (url, init) =>
    fetch(new Request(url, { duplex: 'half', ...init } as RequestInit))

/** A raw agent, and a gateway that listens nowhere. */
export async function mounted(config: Config = {}, options?: GatewayOptions) {
  const agent = await rawAgent(echoOrHold)
  const settings = { auth: 'none', agents: { worker: agent.config }, ...config }
  const built = await buildGateway(settings, undefined, options)
  await built.instance.ready()
  const fetch = fetchOf(built.instance)
  return { ...built, agent, settings, fetch, gateway: caller(ORIGIN, undefined, fetch) }
}

export const CHUNK_BYTES = 64 * 1024

/** A body of spaces that is made as it is read, and tells what became of it. */
export function countedBody(chunks = Infinity) {
  const seen = { chunks: 0, cancelled: false }
  const body = new ReadableStream({
    pull(controller) {
      if (seen.chunks === chunks) return controller.close()
      seen.chunks++
      controller.enqueue(Buffer.alloc(CHUNK_BYTES, ' '))
    },
    cancel: () => void (seen.cancelled = true),
  })
  return { body, seen }
}
