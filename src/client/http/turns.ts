/**
 * Over HTTP/1.1 a browser has six connections to a host for all its tabs, so their streams take
 * turns. Each stream says when it opens, and closes once four others have opened after it. No tab
 * leads or holds a lock, so none can be waited for, and only a random number passes between them.
 */
import { rest } from '../backoff.js'
import type { Connection, Exchange } from './connection.js'

/** Leaves two connections for starts, cancels and the rest of the app. */
const MOST_OPEN = 4
const LONGEST_REST_MS = 400

/** Reads a stream for one turn. Resolves to true if it gave way, and may now be opened again. */
export type Turn = (path: string, exchange: Exchange & { signal: AbortSignal }) => Promise<boolean>

/** HTTP/2 and 3 have no such limit. A page can tell only for its own origin. */
function isMultiplexed(url: string): boolean {
  const [page] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[]
  return url.startsWith(`${location.origin}/`) && /^h[23]/.test(page?.nextHopProtocol ?? '')
}

/** The turns of one stream, over all its connections. */
export function takeTurns(connection: Connection): Turn {
  const name = Math.random()
  return async (path, exchange) => {
    const { signal } = exchange
    const turn = new AbortController()
    const end = () => turn.abort()
    const later = new Set<unknown>()
    let tabs: BroadcastChannel | undefined
    let served = false
    let midMessage = false
    // Every turn completes the first message that it begins, or a long one would never arrive.
    const giveWay = () => later.size >= MOST_OPEN && (served || !midMessage) && end()

    signal.addEventListener('abort', end)
    // A frozen tab hears nothing, so it leaves first. Its rest lasts until it thaws.
    globalThis.document?.addEventListener('freeze', end)
    try {
      await connection.send(path, {
        signal: turn.signal,
        // Where requests wait for a connection, a cancel goes ahead of the streams.
        priority: 'low',
        onOpen(url) {
          exchange.onOpen?.(url)
          if (!globalThis.location || !globalThis.BroadcastChannel || isMultiplexed(url)) return
          tabs = new BroadcastChannel('paperclip-streams')
          tabs.onmessage = ({ data }) => later.add(data) && giveWay()
          tabs.postMessage(name)
        },
        onMessage(message) {
          served = true
          exchange.onMessage?.(message)
        },
        onChunk(chunk) {
          midMessage = chunk.at(-1) !== 10
          giveWay()
        },
      })
      return false
    } catch (error) {
      if (signal.aborted || !turn.signal.aborted) throw error
    } finally {
      tabs?.close()
      signal.removeEventListener('abort', end)
      globalThis.document?.removeEventListener('freeze', end)
    }
    await rest(LONGEST_REST_MS, signal)
    return true
  }
}
