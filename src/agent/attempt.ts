import { failure } from '../protocol/failures.js'
import { MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../protocol/limits.js'
import { envelope, type Failure, type JsonObject } from '../protocol/messages.js'
import { andThen, type Action, type UntypedRun } from './action.js'
import { AgentError, reportFailure } from './agent-error.js'
import { Outbox, type Connection, type Settings } from './outbox.js'
import { PartialResult } from './run.js'

export interface AttemptSetup {
  id: string
  attempt: number
  context: JsonObject
  action: Action
  connection: Connection
  settings: Settings
  onEnd: () => void
}

/** One attempt at a run: numbers its events, runs its handler, and ends exactly once. */
export class Attempt {
  readonly #setup: AttemptSetup
  readonly #outbox: Outbox
  #seq = 0
  #bytes = 0
  #ended = false
  #controller?: AbortController

  constructor(setup: AttemptSetup) {
    this.#setup = setup
    this.#outbox = new Outbox(setup.connection, setup.settings)
  }

  /** Made when first needed: many handlers never look at it. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal
  }

  /** The handler runs only once the handshake has left, so it cannot hold the handshake back. */
  start(handshake: string, input: unknown): void {
    // `#work` hears of a rejection, but only later in the event loop.
    if (input instanceof Promise) input.catch(() => {})
    const started = this.#encode('started', {})
    this.#seq++
    this.#setup.connection.open(`${handshake}${started}\n`, () => void this.#work(input))
  }

  /** Ends the attempt now, whether or not its handler heeds the signal. */
  abort(reason: string): void {
    if (this.#ended) return
    this.#fail(failure('cancelled', reason))
    this.#controller ??= new AbortController()
    this.#controller.abort(new DOMException(reason, 'AbortError'))
  }

  /** Numbers and sends an event that has been checked. */
  send(event: string, payload: unknown): void {
    if (this.#ended) return
    const message = this.#encode(event, payload)
    const bytes = this.#measure(event, message)
    this.#seq++
    this.#bytes += bytes
    if (event === 'completed') this.#end(message, bytes)
    else this.#outbox.push(message, bytes)
  }

  get ended(): boolean {
    return this.#ended
  }

  async #work(parsing: unknown): Promise<void> {
    const { id, action } = this.#setup
    try {
      const input: unknown = parsing instanceof Promise ? await parsing : parsing
      if (this.#ended) return
      const output = await action.handler(input, new HandlerRun(this, this.#setup))
      if (this.#ended) return
      const sending = andThen(action.result(output), (result) => this.send('completed', result))
      if (sending) await sending
    } catch (error) {
      if (this.#ended && (error as Error | undefined)?.name === 'AbortError') return
      const failed = reportFailure(error, id, action.name)
      if (!this.#ended) this.#fail(failed)
    }
  }

  #fail(failed: Failure): void {
    let message = this.#encode('failed', failed)
    if (Buffer.byteLength(message) > this.#setup.settings.maxMessageBytes) {
      const error = 'The agent failed, with a message that is larger than max_message_bytes.'
      message = this.#encode('failed', { ...failed, error, details: undefined })
    }
    this.#end(message, Buffer.byteLength(message))
  }

  #end(message: string, bytes: number): void {
    this.#ended = true
    this.#setup.onEnd()
    this.#outbox.end(message, bytes)
  }

  #encode(event: string, payload: unknown): string {
    const { id: paperclip_id, attempt } = this.#setup
    const seq = this.#seq + 1
    return JSON.stringify(envelope('event', { paperclip_id, event, payload, seq, attempt }))
  }

  /** Refused here, an oversize line costs one run. On stdio, the gateway would restart the agent. */
  #measure(event: string, message: string): number {
    const bytes = Buffer.byteLength(message)
    const limit = this.#setup.settings.maxMessageBytes
    let problem: string
    if (bytes > limit) {
      problem = `"${event}" takes ${bytes} bytes, and max_message_bytes is ${limit}. Send less at once, or raise that limit in the agent and the gateway.`
    } else if (this.#seq >= MAX_JOURNAL_EVENTS || this.#bytes + bytes > MAX_JOURNAL_BYTES) {
      problem = `A run may send at most ${MAX_JOURNAL_EVENTS} events and ${MAX_JOURNAL_BYTES} bytes. Send fewer, or split the work.`
    } else return bytes
    throw new AgentError(problem, { code: 'invalid_execution_flow' })
  }
}

/** The face that an attempt shows its handler. */
class HandlerRun implements UntypedRun {
  readonly id: string
  readonly attempt: number
  readonly context: JsonObject
  readonly #owner: Attempt
  readonly #action: Action

  constructor(owner: Attempt, { id, attempt, context, action }: AttemptSetup) {
    this.id = id
    this.attempt = attempt
    this.context = context
    this.#owner = owner
    this.#action = action
  }

  get signal(): AbortSignal {
    return this.#owner.signal
  }

  readonly emit = (name: string, payload: unknown = {}): void => {
    if (!this.#owner.ended) this.#owner.send(name, this.#action.event(name, payload))
  }

  readonly progress = (percent?: number, message?: string): void =>
    this.#builtIn('progress', { percent, message })

  readonly delta = (text: string, channel?: string): void =>
    this.#builtIn('delta', { text, channel })

  readonly partial: UntypedRun['partial'] = (data, metadata) => new PartialResult(data, metadata)

  #builtIn(name: 'progress' | 'delta', payload: JsonObject): void {
    if (!this.#owner.ended) this.#owner.send(name, this.#action.builtIn(name, payload))
  }
}
