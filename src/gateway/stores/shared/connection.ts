import { EventEmitter } from 'node:events'
import { LRUCache } from 'lru-cache'
import { messageOf, refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { stopping } from '../../stopping.js'

/** A command that keeps failing in the same way is logged this often. */
const LOG_AGAIN_MS = 60_000

export const failing = (cause: unknown): Error =>
  refusal('overloaded', "The gateway's store is out of reach or failing. Try again later.", {
    cause,
  })

interface Events {
  up: []
  down: [Error]
  /** The server has lost what it had stored, whether or not the connection broke. */
  reset: [Error]
  /** Some gateway has published this. */
  message: [string]
}

/** Whether a gateway's connections to the server of a shared store work. */
export abstract class SharedConnection extends EventEmitter<Events> {
  /** Why the store cannot be written, while that is so. */
  failure?: Error = failing(undefined)
  closed = false
  /** Since when the store has worked without a break or a reset. */
  upSince = Infinity
  readonly takeoverMs: number
  readonly #server: string
  readonly #log: Log
  readonly #logged = new LRUCache<string, true>({ max: 100, ttl: LOG_AGAIN_MS })
  #wasUp = false

  constructor(server: string, takeoverMs: number, log: Log) {
    super()
    this.#server = server
    this.takeoverMs = takeoverMs
    this.#log = log
  }

  /** After a start or an outage, the other gateways need time to say which agents they have. */
  get isNew(): boolean {
    return Date.now() < this.upSince + this.takeoverMs
  }

  protected up(): void {
    if (!this.failure || this.closed) return
    if (this.#wasUp) this.#log.info('the store works again')
    this.#wasUp = true
    this.failure = undefined
    this.upSince = Date.now()
    this.emit('up')
  }

  protected down(cause: unknown): void {
    if (this.closed) return
    if (!this.failure) {
      this.#log.error(`The store is failing: ${this.#server}: ${messageOf(cause)}.`)
    }
    this.failure = failing(cause)
    this.upSince = Infinity
    this.emit('down', this.failure)
  }

  /** Listeners hear last of all, so that the gateway can end their streams before they fail. */
  protected async closeWith(disconnect: () => unknown): Promise<void> {
    this.closed = true
    this.failure = stopping()
    await disconnect()
    this.emit('down', this.failure)
  }

  /** An outage is logged once, by `down`. This is for a command that fails while the rest work. */
  protected logFailure(why: string): void {
    if (this.failure || this.#logged.has(why)) return
    this.#logged.set(why, true)
    this.#log.warn(`${this.#server} refused a command: ${why}`)
  }
}

/** For a failure that the connection has logged, and that a later tick makes good. */
export function ignore(): void {}
