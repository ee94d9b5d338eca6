import { GRACE_MS } from '../protocol/limits.js'
import { Backlog } from './backlog.js'
import type { Connection } from './connection.js'
import { Outbox } from './outbox.js'
import type { Settings } from './settings.js'

/** Carries an attempt's events to whichever gateway holds it, across broken connections. */
export class Stream {
  /** Present if the attempt is resumable. */
  readonly backlog?: Backlog
  readonly #settings: Settings
  readonly #onLost: (reason: string) => void
  #outbox?: Outbox
  #timer?: NodeJS.Timeout

  constructor(resumable: boolean, settings: Settings, onLost: (reason: string) => void) {
    if (resumable) this.backlog = new Backlog()
    this.#settings = settings
    this.#onLost = onLost
  }

  get connected(): boolean {
    return this.#outbox !== undefined
  }

  /** Sends `missed` and all later events to `connection`, and closes the one before it. */
  attach(connection: Connection, missed: string[] = []): void {
    clearTimeout(this.#timer)
    this.#outbox?.close()
    const outbox = (this.#outbox = new Outbox(connection, this.#settings))
    connection.onClose?.(() => this.#outbox === outbox && this.#broken())
    for (const message of missed) outbox.push(message, Buffer.byteLength(message))
  }

  push(message: string, bytes: number): void {
    this.backlog?.add(message, bytes)
    this.#outbox?.push(message, bytes)
  }

  end(message: string, bytes: number): void {
    clearTimeout(this.#timer)
    this.backlog?.add(message, bytes)
    this.#outbox?.end(message, bytes)
    this.#outbox = undefined
  }

  /** Breaks the connection, so that it carries no ending. */
  cut(): void {
    this.#outbox?.cut()
    this.#outbox = undefined
  }

  #broken(): void {
    this.#outbox!.close()
    this.#outbox = undefined
    if (!this.backlog) return this.#onLost('The connection to the gateway was lost.')
    const reason = `No gateway came back within ${GRACE_MS / 1000} s.`
    this.#timer = setTimeout(() => this.#onLost(reason), GRACE_MS).unref()
  }
}
