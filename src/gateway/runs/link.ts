import { AGENT_SILENCE_MS, GRACE_MS } from '../../protocol/limits.js'
import type { AgentRequestPayload } from '../../protocol/messages.js'
import type { Backend, Callback, Closure, Connection, Sink } from '../backends/backend.js'
import type { Journal } from './journal.js'
import { bePatient } from './patience.js'

const FIRST_WAIT_MS = 50
const LONGEST_WAIT_MS = 1_000

export interface LinkOptions {
  backend: Backend
  journal: Journal
  handshakeMs: number
  /** The request, with a fresh token and the time that is left. */
  request(): AgentRequestPayload
  message(message: unknown): void
  closed(closure: Closure): void
  noHandshake(): void
}

/** An attempt's connection to its agent, and the ones that replace it when it breaks. */
export class Link implements Sink {
  /** Set from a break until the agent has accepted the reattachment. */
  reattaching = false
  readonly #options: LinkOptions
  #connection?: Connection
  #stopWaiting?: () => void
  #sentAt?: number
  #heardAt = 0
  #greeted = false
  #giveUpAt = 0
  #wait = 0
  #closed = false

  constructor(options: LinkOptions) {
    this.#options = options
  }

  get connected(): boolean {
    return this.#connection !== undefined
  }

  open(): void {
    this.#connection = this.#options.backend.send(this.#options.request(), this)
  }

  /** Sets out to reattach, soon. Returns false once it has tried for long enough. */
  reattach(): boolean {
    this.#disconnect(false)
    if (!this.reattaching) {
      this.#giveUpAt = Date.now() + GRACE_MS
      // A connection that held for a while earns an immediate try; one that keeps breaking does not.
      if (performance.now() - (this.#sentAt ?? 0) > LONGEST_WAIT_MS) this.#wait = 0
    }
    this.reattaching = true
    if (Date.now() >= this.#giveUpAt) return false
    // A refused write means that the lease is void, and the holder is told so by the store.
    const timer = setTimeout(() => void this.#resume().catch(() => {}), this.#wait)
    this.#stopWaiting = () => clearTimeout(timer)
    this.#wait = Math.min(Math.max(this.#wait * 2, FIRST_WAIT_MS), LONGEST_WAIT_MS)
    return true
  }

  /** Notes the handshake. Gives the time that it took, if a deadline applied to it. */
  greeted(): number | undefined {
    const since = this.reattaching ? undefined : this.#sentAt
    this.#greeted = true
    this.reattaching = false
    this.#stopWaiting?.()
    if (this.#options.journal.state.sent!.resumable) this.#listen(AGENT_SILENCE_MS)
    return since === undefined ? undefined : Math.round((performance.now() - since) * 10) / 10
  }

  calledBack(callback: Callback): void {
    this.#connection?.calledBack?.(callback)
  }

  close(finished: boolean): void {
    this.#closed = true
    this.#disconnect(finished)
  }

  sent(): void {
    this.#sentAt = performance.now()
    if (this.#greeted || this.reattaching || this.#closed) return
    this.#stopWaiting = bePatient(this.#options.handshakeMs, () => this.#options.noHandshake())
  }

  alive(): void {
    this.#heardAt = Date.now()
  }

  message(message: unknown): void {
    this.#options.message(message)
  }

  closed(closure: Closure): void {
    this.#stopWaiting?.()
    this.#options.closed(closure)
  }

  async #resume(): Promise<void> {
    const { journal, backend } = this.#options
    const epoch = journal.state.sent!.reattached + 1
    // Stored first, so that a successor's epoch is higher still, and `resume_after` is durable.
    await journal.update(journal.sentWith({ reattached: epoch }))
    if (this.#closed) return
    const resume_after = journal.state.sent!.agent_seq
    this.#connection = backend.send({ ...this.#options.request(), resume_after, epoch }, this)
    this.alive()
    this.#listen(AGENT_SILENCE_MS)
  }

  #listen(ms: number): void {
    this.#stopWaiting = bePatient(ms, () => {
      const left = this.#heardAt + AGENT_SILENCE_MS - Date.now()
      if (left > 0) this.#listen(left)
      else this.closed({ how: 'broken', what: `was silent for ${AGENT_SILENCE_MS} ms` })
    })
  }

  #disconnect(finished: boolean): void {
    this.#stopWaiting?.()
    this.#connection?.close(finished)
    this.#connection = undefined
  }
}
