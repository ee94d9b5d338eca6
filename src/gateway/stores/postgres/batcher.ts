import { setImmediate as nextTurn } from 'node:timers/promises'

const MOST_CALLS = 500
/** A batch ends with the call that takes it past this size. */
const MOST_CHARS = 4 * 1024 * 1024

export interface Call<Asked> {
  asked: Asked
  chars: number
  resolve(result: unknown): void
  reject(error: unknown): void
}

/** Sends all waiting calls as one request. Calls that come while it is under way share the next. */
export class Batcher<Asked> {
  readonly #waiting: Call<Asked>[] = []
  readonly #send: (calls: Call<Asked>[]) => Promise<void>
  #sending = false

  /** `send` settles each call, or rejects for them all. */
  constructor(send: (calls: Call<Asked>[]) => Promise<void>) {
    this.#send = send
  }

  add<Result>(asked: Asked, chars = 0): Promise<Result> {
    if (!this.#sending) void this.#sendAll()
    return new Promise((resolve, reject) => this.#waiting.push({ asked, chars, resolve, reject }))
  }

  async #sendAll(): Promise<void> {
    this.#sending = true
    for (;;) {
      // Two turns of the event loop, since a lease takes one to gather its next write.
      await nextTurn()
      await nextTurn()
      if (this.#waiting.length === 0) break
      await this.#sendNext()
    }
    this.#sending = false
  }

  async #sendNext(): Promise<void> {
    let chars = 0
    const last = this.#waiting.findIndex(
      (call, index) => (chars += call.chars) > MOST_CHARS || index === MOST_CALLS - 1,
    )
    const calls = this.#waiting.splice(0, last + 1 || Infinity)
    await this.#send(calls).catch((error: unknown) => calls.forEach((call) => call.reject(error)))
  }
}
