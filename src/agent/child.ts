import { PaperclipError } from '../protocol/failures.js'
import { isEnding } from '../protocol/flow.js'
import { closesQuestion } from '../protocol/fold.js'
import type { ResultPayload, RunEvent } from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { ChildError } from './agent-error.js'
import {
  calleeOf,
  callChild,
  readChild,
  type ChildCall,
  type ChildLink,
  type Parent,
} from './children.js'
import type { StandIn } from './connection.js'
import type { ChildRun } from './run.js'

/** The attempt that starts a child. */
export interface ParentAttempt extends Parent {
  readonly standIn: StandIn | undefined
  whileLive<Value>(begin: () => Promise<Value>): Promise<Value>
}

/** A child run as its parent follows it, and the handle on it that the handler gets. */
export class Child implements ChildLink {
  readonly id: string
  readonly #parent: ParentAttempt
  readonly #call: ChildCall
  readonly #changed: () => void
  readonly #cancelling = new AbortController()
  readonly #closing = new AbortController()
  readonly #journal: RunEvent[] = []
  #state: 'unsent' | 'sent' | 'accepted' | 'rereading' | 'over' = 'unsent'
  /** Why the journal cannot be read to its end. */
  #broken?: { error: unknown }
  /** The child waits for an answer, or sleeps. */
  #resting = false
  #readers = 0
  readonly #waking: (() => void)[] = []

  constructor(parent: ParentAttempt, call: ChildCall, id = newPaperclipId(), changed = () => {}) {
    this.id = id
    this.#parent = parent
    this.#call = call
    this.#changed = changed
  }

  get cancelled(): AbortSignal {
    return this.#cancelling.signal
  }

  get closed(): AbortSignal {
    return this.#closing.signal
  }

  /** Whether the parent has a stream open for it. */
  get active(): boolean {
    return this.#state !== 'unsent' && this.#state !== 'over'
  }

  /** Whether the parent has nothing to do for this child until it ends. */
  get onlyWaits(): boolean {
    const read = this.#readers > 0 && !this.#resting
    return this.#state === 'accepted' && !read && !this.cancelled.aborted
  }

  get hasEnded(): boolean {
    return isEnding(this.#journal.at(-1)?.event ?? '')
  }

  /** Starts the child, or joins it if an earlier attempt may have started it. */
  async run(mayExist = false): Promise<ResultPayload> {
    const { standIn } = this.#parent
    const { signal } = this.#call.options
    const cancel = () => this.#cancel(signal!.reason)
    if (signal?.aborted) cancel()
    signal?.addEventListener('abort', cancel)
    this.#enter('sent')
    try {
      return await (standIn
        ? standIn.call(this.#call, this)
        : callChild(this.#parent, this.#call, this, mayExist))
    } catch (error) {
      const blamed = this.blame(error)
      if (!this.hasEnded) this.#broken = { error: blamed }
      throw blamed
    } finally {
      signal?.removeEventListener('abort', cancel)
      this.#enter('over')
    }
  }

  blame(error: unknown): Error {
    if (!(error instanceof PaperclipError)) return error as Error
    return new ChildError(calleeOf(this.#call), error)
  }

  /** Stops reading. The child goes on. */
  close(): void {
    this.#closing.abort()
  }

  accepted(): void {
    if (this.#state === 'sent') this.#enter('accepted')
  }

  receive(event: RunEvent): void {
    if (event.seq <= this.#journal.length) return
    this.#journal.push(event)
    if (event.event === 'input_required') this.#resting = true
    else if (event.event === 'queued') this.#resting = event.payload.wake_at !== undefined
    else if (event.event === 'started' || closesQuestion(event)) this.#resting = false
    if (this.#readers > 0) this.#notify()
  }

  /** `outcome` gives the result, and would as a rule `run` the child. */
  handle(outcome: () => Promise<ResultPayload>): ChildRun {
    const result = this.#parent.whileLive(outcome)
    result.catch((error: unknown) => {
      if (this.#state !== 'unsent') return
      this.#broken = { error }
      this.#enter('over')
    })
    return this.#handleOn(result, () => this.#events())
  }

  /** For a child whose outcome is stored. Its journal is read only if the handler asks for it. */
  handleOfEnded(outcome: () => Promise<ResultPayload>): ChildRun {
    return this.#handleOn(this.#parent.whileLive(outcome), () => {
      if (this.#state === 'unsent') void this.#reread()
      return this.#events()
    })
  }

  #handleOn(result: Promise<ResultPayload>, events: ChildRun['events']): ChildRun {
    const cancel = (reason?: string) =>
      this.#parent.whileLive(async () => {
        this.#cancel(reason)
        await result.catch(() => {})
      })
    return { id: this.id, result, events, cancel }
  }

  #cancel(reason: unknown): void {
    this.#cancelling.abort(reason)
    this.#changed()
  }

  async #reread(): Promise<void> {
    const { standIn } = this.#parent
    this.#enter('rereading')
    try {
      if (standIn) await standIn.call(this.#call, this).catch(() => {})
      else await readChild(this.#parent, this)
    } catch (error) {
      this.#broken = { error: this.blame(error) }
    }
    this.#enter('over')
  }

  async *#events(): AsyncIterableIterator<RunEvent> {
    this.#readers++
    try {
      for (let index = 0; index < this.#journal.length || this.#state !== 'over';) {
        if (index < this.#journal.length) yield this.#journal[index++]!
        else
          await this.#parent.whileLive(() => new Promise<void>((wake) => this.#waking.push(wake)))
      }
      // Through the parent, which keeps the end of a parked attempt from its handler.
      await this.#parent.whileLive(() => Promise.resolve())
      if (this.#broken) throw this.#broken.error
    } finally {
      this.#readers--
      this.#changed()
    }
  }

  #enter(state: 'sent' | 'accepted' | 'rereading' | 'over'): void {
    this.#state = state
    this.#notify()
  }

  #notify(): void {
    for (const wake of this.#waking.splice(0)) wake()
    this.#changed()
  }
}
