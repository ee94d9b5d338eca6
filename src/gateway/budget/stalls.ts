/** Keeps a caller who has stopped reading or sending from holding room that others wait for. */
import type { Socket } from 'node:net'
import { agentTimer } from '../runs/executor/agent-timer.js'
import { REPLIES, type ByteBudget } from './budget.js'

const WINDOW_MS = 3_000
/** A caller who moves less than this in a window has stalled. */
const LEAST_BYTES = 16 * 1024

/** Cuts the socket if `position` stands still while someone waits for room. Gives a way to stop. */
function cutIfStalled(budget: ByteBudget, socket: Socket, position: () => number): () => void {
  let stop: () => void
  function watch(before: number): void {
    // This timer does not count the gateway's own stalls.
    stop = agentTimer(WINDOW_MS, () => {
      const now = position()
      if (budget.contended && now - before < LEAST_BYTES) socket.destroy()
      if (!socket.destroyed) watch(now)
    })
  }
  watch(position())
  return () => stop()
}

/** Watches a large message arrive, until the function that it gives is called. */
export const watchUpload = (budget: ByteBudget, socket: Socket): (() => void) =>
  cutIfStalled(budget, socket, () => socket.bytesRead)

/** Counts a large reply until the function that it gives is called, or the socket closes. */
export function holdUnsent(budget: ByteBudget, socket: Socket, bytes: number): () => void {
  const hold = budget.take(REPLIES, bytes)
  const stop = cutIfStalled(budget, socket, () => bytesSent(socket))
  function release(): void {
    stop()
    socket.off('close', release)
    hold.release()
  }
  // One connection may have a reply under way for each of its runs.
  socket.setMaxListeners(0).on('close', release)
  if (socket.destroyed) release()
  return release
}

/** `bytesWritten` counts a write from its start. Only the handle tells how far a large one has got. */
function bytesSent(socket: Socket): number {
  // A connection in memory has no handle, and counts for itself.
  if ('bytesSent' in socket) return socket.bytesSent as number
  const { _handle } = socket as { _handle?: { bytesWritten?: number; writeQueueSize?: number } }
  return (_handle?.bytesWritten ?? 0) - (_handle?.writeQueueSize ?? 0)
}
