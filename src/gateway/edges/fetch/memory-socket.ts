import { Duplex } from 'node:stream'
import { setImmediate } from 'node:timers/promises'

/** A large write crosses in pieces of this size, each when the other end has room for it. */
const PIECE_BYTES = 64 * 1024

/** One end of a connection inside the process, with what Node's HTTP needs of a socket. */
export class MemorySocket extends Duplex {
  #peer!: MemorySocket
  #hasRoom = false
  #onRoom?: () => void
  #idle?: NodeJS.Timeout
  bytesRead = 0

  static pair(): [MemorySocket, MemorySocket] {
    const [one, other] = [new MemorySocket(), new MemorySocket()]
    one.#peer = other
    other.#peer = one
    return [one, other]
  }

  /** How many bytes the other end has taken. */
  get bytesSent(): number {
    return this.#peer.bytesRead
  }

  /** Emits `timeout` once nothing has crossed for this long, in either direction. 0 is never. */
  setTimeout(ms: number): this {
    clearTimeout(this.#idle)
    this.#idle = ms > 0 ? setTimeout(() => this.emit('timeout'), ms).unref() : undefined
    return this
  }

  destroySoon(): void {
    this.end(() => this.destroy())
  }

  override _read(): void {
    this.#hasRoom = true
    this.#onRoom?.()
  }

  override _writev(writes: { chunk: Buffer }[], done: (error?: Error) => void): void {
    this.#send(writes).then(() => done(), done)
  }

  /** As over TCP, the other end may still read what has reached it. */
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.setTimeout(0)
    this.#peer.push(null)
    done(error)
  }

  async #send(writes: { chunk: Buffer }[]): Promise<void> {
    const peer = this.#peer
    // Otherwise a body that is all in memory would keep the event loop to itself.
    await setImmediate()
    for (const { chunk } of writes) {
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
        if (!peer.#hasRoom) await new Promise<void>((resolve) => (peer.#onRoom = resolve))
        if (this.destroyed) return
        const piece = chunk.subarray(at, at + PIECE_BYTES)
        peer.#hasRoom = false
        peer.bytesRead += piece.length
        this.#idle?.refresh()
        peer.#idle?.refresh()
        peer.push(piece)
      }
    }
  }
}
