import { SMALL_BYTES, type ByteBudget, type Hold } from '../../budget/budget.js'
import type { Lease } from '../../stores/store.js'
import type { RunRequest } from '../run.js'
import type { JournalWriter } from './journal-writer.js'

/** The request and the agent's messages of one lease, kept within the budget if they are large. */
export class Payloads {
  /** The agent's connection must not be read, since there is no room for the message under way. */
  waiting = false
  readonly #budget: ByteBudget
  readonly #lease: Lease
  readonly #writer: JournalWriter
  readonly #onWaiting: () => void
  /** Held only from the preparing of an attempt until it is sent. */
  #request?: RunRequest
  #outgoing?: Promise<Hold>
  #extension?: Promise<Hold>
  #incoming?: Promise<Hold>
  #closed = false

  /** `onWaiting` is called at each change of `waiting`. */
  constructor(budget: ByteBudget, lease: Lease, writer: JournalWriter, onWaiting: () => void) {
    this.#budget = budget
    this.#lease = lease
    this.#writer = writer
    this.#onWaiting = onWaiting
  }

  /** Reads the request once there is room for it, and keeps it for `takeRequest`. */
  async loadRequest(): Promise<RunRequest> {
    if (this.#request) return this.#request
    const bytes = this.#lease.run.header.request_bytes
    if (bytes && !this.#closed) {
      await (this.#outgoing ??= this.#budget.reserve(this.#lane('requests to'), bytes))
    }
    return (this.#request = await this.#read())
  }

  /** Replaces the loaded request with a larger one. `extend` calls `makeRoom` before it reads much. */
  async extendRequest(
    extend: (makeRoom: () => Promise<unknown>) => Promise<RunRequest>,
  ): Promise<void> {
    const makeRoom = async (): Promise<unknown> => {
      if (this.#closed) throw new Error('The lease is over.')
      const most = this.#budget.largestMessage
      return (this.#extension ??= this.#budget.reserve(this.#lane('history for'), most))
    }
    this.#request = await extend(makeRoom)
  }

  /** Gives up the request that was loaded. It counts until `requestSent`. */
  takeRequest(): RunRequest {
    const request = this.#request!
    this.#request = undefined
    return request
  }

  /** The request, for a use that keeps nothing of it. */
  peekRequest(): Promise<RunRequest> {
    const bytes = this.#lease.run.header.request_bytes
    return bytes ? this.#budget.briefly('checks', bytes, () => this.#read()) : this.#read()
  }

  requestSent(): void {
    void this.#outgoing?.then((hold) => hold.release())
    void this.#extension?.then((hold) => hold.release())
    this.#outgoing = this.#extension = undefined
  }

  /** Hears how much has arrived of the agent's next message. */
  receiving(bytes: number): void {
    if (bytes <= SMALL_BYTES) return this.#received()
    if (this.#incoming) return
    const [lane, most] = [this.#lane('messages from'), this.#budget.largestMessage]
    const mustWait = !this.#budget.hasRoom(lane, most)
    const incoming = (this.#incoming = this.#budget.reserve(lane, most))
    if (!mustWait) return
    this.#setWaiting(true)
    void incoming.then(() => this.#incoming === incoming && this.#setWaiting(false))
  }

  /** The agent's connection is over. */
  disconnected(): void {
    this.requestSent()
    this.#received()
  }

  /** The attempt is over. The request may still be read, to choose a fallback. */
  drop(): void {
    this.#request = undefined
    this.disconnected()
  }

  /** The lease is over. */
  close(): void {
    this.#closed = true
    this.drop()
  }

  /** A message counts until the store has it. */
  #received(): void {
    const incoming = this.#incoming
    if (!incoming) return
    this.#incoming = undefined
    const release = (): void => void incoming.then((hold) => hold.release())
    this.#writer.stored.then(release, release)
    if (this.waiting) this.#setWaiting(false)
  }

  #read(): Promise<RunRequest> {
    return this.#closed ? Promise.reject(new Error('The lease is over.')) : this.#lease.request()
  }

  #setWaiting(waiting: boolean): void {
    this.waiting = waiting
    this.#onWaiting()
  }

  /** A child has another lane than its parent, which may be holding its own room while it waits. */
  #lane(use: string): string {
    const { header, state } = this.#lease.run
    return `${use} ${state.agent_id} at depth ${header.parent?.depth ?? 0}`
  }
}
