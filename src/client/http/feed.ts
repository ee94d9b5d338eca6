import { refusal } from '../../protocol/failures.js'
import type { RunEvent } from '../../protocol/messages.js'
import type { FeedReader } from '../transport.js'
import { isPassing, type Connection } from './connection.js'
import { takeTurns } from './turns.js'

/** Keeps the live feed open until its reader leaves. Rejects if that cannot be done. */
export async function readFeed(connection: Connection, reader: FeedReader): Promise<void> {
  const { agent_id = '', signal } = reader
  const backoff = connection.backoff()
  const takeTurn = takeTurns(connection)
  while (!signal.aborted) {
    try {
      const gaveWay = await takeTurn(`/events?${new URLSearchParams({ agent_id })}`, {
        signal,
        onOpen() {
          backoff.recovered()
          reader.opened()
        },
        onMessage: ({ type, payload }) => type === 'event' && reader.receive(payload as RunEvent),
      })
      if (!gaveWay) throw refusal('network_error', 'The feed closed.')
    } catch (error) {
      if (signal.aborted) return
      if (!isPassing(error, 'network', 'gateway')) throw error
      await backoff.wait(error, signal)
    }
  }
}
