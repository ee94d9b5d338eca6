import type { Connection } from './connection.js'
import type { Settings } from './settings.js'

const MAX_WRITE_BYTES = 64 * 1024

/** Gathers an attempt's events, so that those of one moment, or one batch, cost one write. */
export class Outbox {
  readonly #connection: Connection
  readonly #batch: Settings['batch']
  readonly #maxBytes: number
  #messages: string[] = []
  /** Counts a separator for each message, and one bracket. */
  #bytes = 1
  #immediate?: NodeJS.Immediate
  #timer?: NodeJS.Timeout

  constructor(connection: Connection, { batch, maxMessageBytes }: Settings) {
    this.#connection = connection
    this.#batch = batch
    // A batch is one line, so it must fit the limit as a whole.
    this.#maxBytes = Math.min(MAX_WRITE_BYTES, maxMessageBytes)
  }

  push(message: string, bytes: number): void {
    this.#add(message, bytes)
    const batch = this.#batch
    if (!batch) this.#immediate ??= setImmediate(() => this.#flush())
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
    this.#connection.write(this.#take())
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
