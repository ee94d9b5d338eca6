import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import { holdUnsent } from '../../budget/stalls.js'
import { MAX_TIMER_MS } from '../../config/values.js'
import { within } from '../../within.js'

export const CLOSE = { stopping: 1001, signedOut: 1008, tooLarge: 1009, later: 1013 } as const

/** A peer that gives no sign of life for this many heartbeats is gone. */
const SILENT_BEATS = 3
/** How long a peer has to take its last frames and close its side. */
const CLOSE_MS = 2_000

/** One open WebSocket: it writes no faster than the peer reads, and notices when the peer is gone. */
export class Line {
  /** Says whether the peer left. If not, the gateway closed the line. */
  readonly ended: Promise<boolean>
  readonly #ws: WebSocket
  readonly #socket: Socket
  readonly #budget: ByteBudget
  readonly #expiresAt: number
  readonly #gone: Promise<unknown>
  #end!: (left: boolean) => void
  #turn = Promise.resolve()
  #wake?: () => void

  constructor(
    ws: WebSocket,
    socket: Socket,
    budget: ByteBudget,
    heartbeatMs: number,
    expiresAt = Infinity,
  ) {
    this.#ws = ws
    this.#socket = socket
    this.#budget = budget
    this.#expiresAt = expiresAt
    this.ended = new Promise((resolve) => (this.#end = resolve))
    this.#gone = new Promise((resolve) => ws.once('close', resolve))

    let silent = 0
    const heartbeat = setInterval(() => {
      // While the gateway is the one that is behind, it cannot hear a pong.
      if (ws.isPaused && !socket.writableNeedDrain) silent = 0
      if (++silent > SILENT_BEATS) ws.terminate()
      else if (this.#mayWrite() && !socket.writableNeedDrain) ws.ping()
    }, heartbeatMs)
    // An expiry too far off for a timer is left to the heartbeat.
    const left = expiresAt - Date.now()
    const expiry = left <= MAX_TIMER_MS ? setTimeout(() => this.#expire(), left) : undefined

    socket.on('data', () => (silent = 0))
    socket.on('drain', () => {
      silent = 0
      this.#wake?.()
    })
    ws.on('ping', (data) => socket.writableNeedDrain || ws.pong(data))
    ws.once('close', () => {
      clearInterval(heartbeat)
      clearTimeout(expiry)
      this.#end(true)
      this.#wake?.()
    })
  }

  get open(): boolean {
    return this.#ws.readyState === this.#ws.OPEN
  }

  /** Senders take turns, so a long journal holds up no other. Resolves once these are written. */
  send(frames: readonly string[], wanted = (): boolean => true): Promise<void> {
    const bytes = frames.reduce((sum, frame) => sum + frame.length, 0)
    const sent = bytes > SMALL_BYTES ? holdUnsent(this.#budget, this.#socket, bytes) : undefined
    return (this.#turn = this.#turn.then(async () => {
      if (this.open && this.#socket.writableNeedDrain) {
        await new Promise<void>((resolve) => (this.#wake = resolve))
      }
      if (!wanted() || !this.#mayWrite()) return sent?.()
      this.#socket.cork()
      frames.forEach((frame, at) =>
        this.#ws.send(frame, at === frames.length - 1 ? sent : undefined),
      )
      this.#socket.uncork()
    }))
  }

  /** Closes in good order, which does not count as the peer's leaving. */
  async close(code: number, reason: string): Promise<void> {
    if (this.open) this.#end(false)
    this.#ws.close(code, reason)
    this.#ws.resume()
    await within(CLOSE_MS, this.#gone)
    this.#ws.terminate()
  }

  #expire(): void {
    void this.close(CLOSE.signedOut, 'The token has expired. Connect with a new one.')
  }

  #mayWrite(): boolean {
    if (this.open && Date.now() >= this.#expiresAt) this.#expire()
    return this.open
  }
}
