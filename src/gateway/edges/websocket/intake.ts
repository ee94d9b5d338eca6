import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { SMALL_BYTES, UPLOADS, type ByteBudget, type Hold } from '../../budget/budget.js'
import { watchUpload } from '../../budget/stalls.js'

/** The socket is not read while this many messages, or one message's worth of bytes, are in hand. */
const MAX_IN_HAND = 64
/** What a ping or a pong from a client takes, beside its data. */
const CONTROL_FRAME_BYTES = 6

/** A large message that is arriving. It has no `hold` while it waits for room. */
interface LargeMessage {
  hold?: Hold
  stopWatching?: () => void
}

/** Decides when a WebSocket is read: not while it has much in hand, or a large message lacks room. */
export class Intake {
  readonly #ws: WebSocket
  readonly #socket: Socket
  readonly #budget: ByteBudget
  readonly #inHand = { messages: 0, bytes: 0 }
  /** How much has come of the next message. */
  #arrived = 0
  #large?: LargeMessage

  constructor(ws: WebSocket, socket: Socket, budget: ByteBudget) {
    this.#ws = ws
    this.#socket = socket
    this.#budget = budget
    // A chunk is counted before `ws` reads it, and judged after, when it may have ended a message.
    socket.prependListener('data', (chunk: Buffer) => (this.#arrived += chunk.length))
    socket.on('data', () => {
      if (this.#arrived > SMALL_BYTES && !this.#large && ws.readyState === ws.OPEN) {
        void this.#waitForRoom()
      }
    })
    const discount = (data: Buffer): void =>
      void (this.#arrived -= data.length + CONTROL_FRAME_BYTES)
    ws.on('ping', discount).on('pong', discount)
    ws.once('close', () => this.#endMessage()?.release())
  }

  /** Counts a whole message as in hand until `settle` is first called. A large one has a `hold`. */
  take(bytes: number): { settle: () => void; hold?: Hold } {
    const hold = this.#endMessage()
    hold?.resize(bytes)
    const change = (by: number): void => {
      this.#inHand.messages += by
      this.#inHand.bytes += by * bytes
      this.#pauseIfNeeded()
    }
    let settled = false
    change(1)
    const settle = (): void => {
      if (!settled) change(-1)
      settled = true
    }
    return { settle, hold }
  }

  async #waitForRoom(): Promise<void> {
    const large: LargeMessage = (this.#large = {})
    this.#pauseIfNeeded()
    const hold = await this.#budget.reserve(UPLOADS, this.#budget.largestMessage)
    if (this.#large !== large) return hold.release()
    large.hold = hold
    this.#pauseIfNeeded()
  }

  #endMessage(): Hold | undefined {
    const large = this.#large
    this.#large = undefined
    this.#arrived = 0
    large?.stopWatching?.()
    return large?.hold
  }

  #pauseIfNeeded(): void {
    const large = this.#large
    const { messages, bytes } = this.#inHand
    const full = messages >= MAX_IN_HAND || bytes > this.#budget.largestMessage
    // A message that has its room is read to its end, or the room would stand idle.
    if (large ? !large.hold : full) return this.#ws.pause()
    if (this.#ws.isPaused) this.#ws.resume()
    if (large) large.stopWatching ??= watchUpload(this.#budget, this.#socket)
  }
}
