import type { Server } from 'node:http'
import type { Socket } from 'node:net'
import { within } from './within.js'

/** How long a slow reader has to take what was written to it. */
const FLUSH_MS = 2_000

/**
 * Gives a function that closes the server once its last replies have left. Node's own `close`
 * counts a reply as done when it is written, and drops the part that is still in memory.
 */
export function gentleClose(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>()
  server.on('connection', (socket: Socket) => {
    // A connection is announced again after each upgrade that is declined.
    if (!sockets.has(socket)) sockets.add(socket.once('close', () => sockets.delete(socket)))
  })
  return async () => {
    const flushed = [...sockets].map(
      (socket) => new Promise((closed) => socket.once('close', closed).destroySoon()),
    )
    await within(FLUSH_MS, Promise.all(flushed))
    server.close()
    for (const socket of sockets) socket.destroy()
  }
}
