import { GRACE_MS } from '../protocol/limits.js'
import { Backlog } from './backlog.js'
import type { Connection } from './connection.js'
import { EventWriter, type UnsentTotal } from './event-writer.js'
import type { Settings } from './settings.js'

/** With more than this unsent, `run.drain` waits. */
const HIGH_WATER_BYTES = 256 * 1024

/** Carries an attempt's events to whichever gateway holds it, across broken connections. */
export class Stream {
  /** Present if the attempt is resumable. */
  readonly backlog?: Backlog
  readonly #settings: Settings
  readonly #onLost: (reason: string) => void
  readonly #total: UnsentTotal
  #writer?: EventWriter
  /** While there is no connection: the bytes of the events that no gateway has been sent. */
  #missedBytes = 0
  #drain?: { done: Promise<void>; resolve(): void }
  #timer?: NodeJS.Timeout

  constructor(
    resumable: boolean,
    settings: Settings,
    total: UnsentTotal,
    onLost: (reason: string) => void,
  ) {
    if (resumable) this.backlog = new Backlog()
    this.#settings = settings
    this.#total = total
    this.#onLost = onLost
  }

  get connected(): boolean {
    return this.#writer !== undefined
  }

  /** Whether the handler is so far ahead of the gateway that it should wait. */
  get isAhead(): boolean {
    return (this.#writer?.unsentBytes ?? this.#missedBytes) > HIGH_WATER_BYTES
  }

  /** Whether the agent holds all that it may, and this attempt is one of those to blame. */
  get isFull(): boolean {
    return this.#total.bytes > this.#settings.maxUnsentBytes && this.connected && this.isAhead
  }

  /** Resolves when the gateway has caught up. Only for a stream that `isAhead`. */
  drained(): Promise<void> {
    let resolve!: () => void
    this.#drain ??= { done: new Promise((done) => (resolve = done)), resolve }
    return this.#drain.done
  }

  /** Sends `missed` and all later events to `connection`, and closes the one before it. */
  attach(connection: Connection, missed: string[] = []): void {
    clearTimeout(this.#timer)
    this.#writer?.close()
    const writer = new EventWriter(connection, this.#settings, this.#total, () => this.#wake())
    this.#writer = writer
    this.#missedBytes = 0
    connection.onClose?.(() => {
      if (this.#writer === writer) this.#broken()
      writer.closed()
    })
    for (const message of missed) writer.push(message, Buffer.byteLength(message))
    this.#wake()
  }

  push(message: string, bytes: number, urgent = false): void {
    this.backlog?.add(message, bytes)
    if (this.#writer) this.#writer.push(message, bytes, urgent)
    else this.#missedBytes += bytes
  }

  end(message: string, bytes: number): void {
    clearTimeout(this.#timer)
    this.backlog?.add(message, bytes)
    this.#writer?.end(message, bytes)
    this.#writer = undefined
  }

  /** Breaks the connection, so that it carries no ending. */
  cut(): void {
    this.#writer?.cut()
    this.#writer = undefined
  }

  #wake(): void {
    const drain = this.#drain
    if (!drain || this.isAhead) return
    this.#drain = undefined
    // A write may finish without a turn of the event loop, and a cancel needs one to arrive.
    setImmediate(() => drain.resolve())
  }

  #broken(): void {
    this.#missedBytes = this.#writer!.unsentBytes
    this.#writer!.close()
    this.#writer = undefined
    if (!this.backlog) return this.#onLost('The connection to the gateway was lost.')
    const reason = `No gateway came back within ${GRACE_MS / 1000} s.`
    this.#timer = setTimeout(() => this.#onLost(reason), GRACE_MS).unref()
  }
}
