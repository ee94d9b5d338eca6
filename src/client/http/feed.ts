import { refusal } from '../../protocol/failures.js'
import type { FeedReader } from '../transport.js'
import { isPassing, type Connection } from './connection.js'
import { takeTurns } from './turns.js'

/** Passes on a feed's messages of one type until its reader leaves. Rejects if that cannot be done. */
export async function readFeed<Item>(
  connection: Connection,
  path: string,
  wanted: string,
  reader: FeedReader<Item>,
): Promise<void> {
  const { signal } = reader
  const backoff = connection.backoff()
  const takeTurn = takeTurns(connection)
  while (!signal.aborted) {
    try {
      const gaveWay = await takeTurn(path, {
        signal,
        onOpen() {
          backoff.recovered()
          reader.opened?.()
        },
        onMessage: ({ type, payload }) => type === wanted && reader.receive(payload as Item),
      })
      if (!gaveWay) throw refusal('network_error', 'The feed closed.')
    } catch (error) {
      if (signal.aborted) return
      if (!isPassing(error, 'network', 'gateway')) throw error
      await backoff.wait(error, signal)
    }
  }
}
