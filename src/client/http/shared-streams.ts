/** Reads many journals over few connections, since a browser has only six for an origin. */
import { PaperclipError, refusal } from '../../protocol/failures.js'
import { MAX_JOURNALS_PER_STREAM } from '../../protocol/limits.js'
import type { RunEvent } from '../../protocol/messages.js'
import type { Watcher } from '../transport.js'
import { isPassing, type Connection } from './connection.js'
import { takeTurns, type Turn } from './turns.js'

/** A stream is read for this long before a newcomer reopens it, so newcomers cannot starve it. */
const LEAST_TURN_MS = 20

interface Stream {
  watchers: Set<Watcher>
  takeTurn: Turn
  /** Tells the stream that a watcher has come, or that the last has gone. */
  changed?: () => void
}

export function sharedStreams(connection: Connection): (watcher: Watcher) => void {
  const streams = new Set<Stream>()

  /** One connection. Resolves if the next may follow at once, and throws if it must wait. */
  async function read(stream: Stream, onAlive: () => void): Promise<void> {
    const { watchers } = stream
    const byId = new Map<string, Watcher[]>()
    for (const watcher of watchers) {
      byId.set(watcher.paperclip_id, [watcher, ...(byId.get(watcher.paperclip_id) ?? [])])
    }
    const query = [...byId].map(
      ([id, same]) => `run=${id}:${Math.min(...same.map((watcher) => watcher.after()))}`,
    )

    const controller = new AbortController()
    let turn: ReturnType<typeof setTimeout> | undefined
    let hadTurn = false
    let stale = false
    stream.changed = () => {
      stale = true
      if (hadTurn || !watchers.size) controller.abort()
    }
    try {
      const gaveWay = await stream.takeTurn(`/events?${query.join('&')}`, {
        signal: controller.signal,
        onOpen() {
          turn = setTimeout(() => {
            hadTurn = true
            onAlive()
            if (stale) controller.abort()
          }, LEAST_TURN_MS)
        },
        onMessage({ type, payload }) {
          if (type !== 'event') return
          onAlive()
          const event = payload as RunEvent
          for (const watcher of byId.get(event.paperclip_id) ?? []) watcher.receive(event)
        },
      })
      if (!stale && !gaveWay)
        throw refusal('network_error', 'The stream closed before the run ended.')
    } catch (error) {
      if (controller.signal.aborted) return
      // One unknown run refuses the whole stream. The others go on without it.
      const named = error instanceof PaperclipError && error.code === 'unknown_run'
      const culprits = named && byId.get(error.paperclip_id!)
      if (!culprits) throw error
      for (const watcher of culprits) watcher.fail(error)
    } finally {
      clearTimeout(turn)
    }
  }

  async function keepOpen(stream: Stream): Promise<void> {
    const backoff = connection.backoff()
    try {
      // Watchers that come in the same moment share the first connection.
      await Promise.resolve()
      while (stream.watchers.size) {
        try {
          await read(stream, backoff.recovered)
        } catch (error) {
          if (!isPassing(error, 'network', 'gateway')) throw error
          const pause = new AbortController()
          stream.changed = () => pause.abort()
          await backoff.wait(error, pause.signal)
        }
      }
    } catch (error) {
      for (const watcher of stream.watchers) watcher.fail(error)
    }
    streams.delete(stream)
  }

  return (watcher) => {
    if (watcher.signal.aborted) return
    const open = [...streams].find(({ watchers }) => watchers.size < MAX_JOURNALS_PER_STREAM)
    const stream = open ?? { watchers: new Set(), takeTurn: takeTurns(connection) }
    stream.watchers.add(watcher)
    watcher.signal.addEventListener('abort', () => {
      stream.watchers.delete(watcher)
      if (!stream.watchers.size) stream.changed?.()
    })
    stream.changed?.()
    streams.add(stream)
    if (!open) void keepOpen(stream)
  }
}
