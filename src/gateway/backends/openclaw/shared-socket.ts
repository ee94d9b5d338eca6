/** The connection that all of an agent's turns share. It is opened again whenever it is needed. */
import { messageOf } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { retry } from '../../retry.js'
import { within } from '../../within.js'
import { Lost } from '../foreign/service.js'
import { SharedPause } from '../shared-pause.js'
import { Socket, type Listeners } from './socket.js'

const LONGEST_RETRY_MS = 250
/** How long a turn waits for a broken connection to mend. */
const RECONNECT_MS = 10_000
const ABORT_MS = 60_000
const CLOSE_MS = 2_000
/** Ten wrong tokens in a minute lock an address out, even once the token is right. */
const REFUSAL_MS = 15_000

export class SharedSocket {
  readonly listeners: Listeners = new Map()
  readonly reading = new SharedPause((paused) => this.#socket?.setPaused(paused))
  readonly #url: string
  readonly #token: string
  readonly #log: Log
  readonly #aborts = new Set<Promise<void>>()
  #socket?: Socket
  #refusedUntil = 0
  #closed = false

  constructor(url: string, token: string, log: Log) {
    this.#url = url
    this.#token = token
    this.#log = log
  }

  socket(): Promise<Socket> {
    if (!this.#socket || (this.#socket.closed && Date.now() >= this.#refusedUntil)) {
      if (this.#closed) return Promise.reject(new Error('the gateway is stopping'))
      this.#socket = new Socket(this.#url, this.#token, this.listeners, this.#log)
      this.#socket.opened.then(
        (socket) => socket.setPaused(this.reading.paused),
        (error: unknown) => {
          if (error instanceof Lost && error.closure.how === 'refused') {
            this.#refusedUntil = Date.now() + REFUSAL_MS
          }
        },
      )
    }
    return this.#socket.opened
  }

  /** A new socket for a turn that has lost its own. */
  reconnect(): Promise<Socket> {
    return this.#retry(RECONNECT_MS, () => this.socket())
  }

  /** Stops a turn, in the background. Closing its socket would not. */
  abort(sessionKey: string, runId: string, sent: Promise<unknown>): void {
    const abort = async () => {
      const reply = await (await this.socket()).request('chat.abort', { sessionKey, runId })
      if (!reply.ok) throw new Error(reply.error?.message)
    }
    const done: Promise<void> = sent
      .then(() => this.#retry(ABORT_MS, abort))
      .catch((error: unknown) =>
        this.#log.warn({ cause: messageOf(error) }, 'could not stop a turn of OpenClaw'),
      )
      .finally(() => this.#aborts.delete(done))
    this.#aborts.add(done)
  }

  async close(): Promise<void> {
    this.#closed = true
    this.reading.keepOpenFor('the replies to aborts', true)
    await within(CLOSE_MS, Promise.all(this.#aborts))
    this.#socket?.close()
  }

  /** Repeats `act` for up to `ms`, as long as it fails for want of a connection. */
  #retry<Value>(ms: number, act: () => Promise<Value>): Promise<Value> {
    return retry(act, {
      maxRetryTime: ms,
      maxTimeout: LONGEST_RETRY_MS,
      shouldRetry: ({ error }) => error instanceof Lost && !this.#closed,
    })
  }
}
