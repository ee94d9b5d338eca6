import type { Connection } from './connection.js'
import type { Settings } from './settings.js'

const MAX_WRITE_BYTES = 64 * 1024

/** The bytes of events that an agent holds for all its attempts, because no gateway has read them. */
export interface UnsentTotal {
  bytes: number
}

/**
 * Writes an attempt's events to one connection, so that those of one moment, or one batch, cost one
 * write. It counts the bytes that have yet to leave the process.
 */
export class EventWriter {
  readonly #total: UnsentTotal
  readonly #onWritten: () => void
  /** Given to the connection, and still in the process. */
  #writing = 0
  #closed = false
  readonly #connection: Connection
  readonly #batch: Settings['batch']
  readonly #maxBytes: number
  #messages: string[] = []
  /** Counts a separator for each message, and one bracket. */
  #bytes = 1
  #immediate?: NodeJS.Immediate
  #timer?: NodeJS.Timeout

  constructor(
    connection: Connection,
    { batch, maxMessageBytes }: Settings,
    total: UnsentTotal,
    onWritten: () => void,
  ) {
    this.#total = total
    this.#onWritten = onWritten
    this.#connection = connection
    this.#batch = batch
    // A batch is one line, so it must fit the limit as a whole.
    this.#maxBytes = Math.min(MAX_WRITE_BYTES, maxMessageBytes)
  }

  get unsentBytes(): number {
    return this.#writing + this.#bytes
  }

  /** The connection has closed, and so holds nothing, whether or not it reports its last writes. */
  closed(): void {
    this.#count(-this.#writing)
    this.#closed = true
  }

  /** An `urgent` message holds its handler up, so it waits for no batch. */
  push(message: string, bytes: number, urgent = false): void {
    this.#add(message, bytes)
    const batch = this.#batch
    if (!batch || urgent) this.#immediate ??= setImmediate(() => this.#flush())
    else if (this.#messages.length >= batch.maxEvents) this.#flush()
    else this.#timer ??= setTimeout(() => this.#flush(), batch.maxMs)
  }

  /** Sends the last message at once, after all that waits. */
  end(message: string, bytes: number): void {
    this.#add(message, bytes)
    this.#connection.end(this.#take())
  }

  /** Ends the connection, and drops what waits. */
  close(): void {
    this.#take()
    this.#connection.end('')
  }

  /** Sends what waits, and then breaks the connection. */
  cut(): void {
    this.#connection.cut?.(this.#take())
  }

  #add(message: string, bytes: number): void {
    if (this.#messages.length > 0 && this.#bytes + bytes + 1 > this.#maxBytes) this.#flush()
    this.#messages.push(message)
    this.#bytes += bytes + 1
  }

  #flush(): void {
    const bytes = this.#bytes
    const text = this.#take()
    if (!this.#connection.buffers) {
      this.#connection.write(text)
      return this.#onWritten()
    }
    this.#count(bytes)
    this.#connection.write(text, () => {
      this.#count(-bytes)
      this.#onWritten()
    })
  }

  #count(bytes: number): void {
    if (this.#closed) return
    this.#writing += bytes
    this.#total.bytes += bytes
  }

  #take(): string {
    const messages = this.#messages
    clearImmediate(this.#immediate)
    clearTimeout(this.#timer)
    this.#immediate = this.#timer = undefined
    this.#messages = []
    this.#bytes = 1
    return this.#batch && messages.length > 1
      ? `[${messages.join(',')}]\n`
      : `${messages.join('\n')}\n`
  }
}
