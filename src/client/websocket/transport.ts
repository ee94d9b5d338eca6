import { refusal } from '../../protocol/failures.js'
import { envelope } from '../../protocol/messages.js'
import type { TransportOption } from '../create-client.js'
import type { Watcher } from '../transport.js'
import { createMultiplexer, type Subscription } from './multiplexer.js'
import type { SocketClass } from './socket.js'

/** A gateway takes 1,000 on a socket, and counts those that nobody reads any more. */
const MOST_RUNS = 900

/**
 * For `createClient({ transport: webSocket() })`: runs start and are read over one WebSocket. On
 * Node 20, which has none of its own, pass the `WebSocket` of the `ws` package.
 */
export function webSocket(Socket: SocketClass | undefined = globalThis.WebSocket): TransportOption {
  const open: TransportOption['~open'] = (http, connection) => {
    const carried = new Set<string>()
    let multiplexer = Socket && createMultiplexer(Socket, connection)

    /** A socket names messages only by their run, so a second reader of one run uses HTTP. */
    function claim({ paperclip_id, signal }: Watcher): boolean {
      if (signal.aborted || carried.has(paperclip_id) || carried.size >= MOST_RUNS) return false
      carried.add(paperclip_id)
      signal.addEventListener('abort', () => carried.delete(paperclip_id))
      return true
    }

    async function carry(subscription: Subscription): Promise<void> {
      if (!Socket || !multiplexer) {
        const advice = 'Import WebSocket from "ws", and pass it: webSocket(WebSocket).'
        throw refusal('invalid_request', `There is no global WebSocket here. ${advice}`)
      }
      if (multiplexer.signedIn()) {
        // Another token may be another user. Earlier runs end on the socket that they have.
        const now = await connection
          .authorized((token) => Promise.resolve({ token }))
          .catch(() => undefined)
        const before = multiplexer.signedIn()
        if (before && (!now || now.token !== before.token))
          multiplexer = createMultiplexer(Socket, connection)
      }
      multiplexer.add(subscription)
    }

    // Cancels and answers stay on HTTP as well: they give a snapshot, and a socket gives no reply.
    return {
      ...http,
      start(request, watcher) {
        if (!claim(watcher)) return http.start(request, watcher)
        const text = JSON.stringify(envelope('request', request))
        return new Promise((resolve, reject) => {
          carry({ watcher, start: { text, resolve, reject } }).catch(reject)
        })
      },
      watch(watcher) {
        if (claim(watcher)) carry({ watcher }).catch((error) => watcher.fail(error))
        else http.watch(watcher)
      },
    }
  }
  return { '~open': open }
}
