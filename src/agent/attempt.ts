import type { z } from 'zod'
import { failure, PaperclipError } from '../protocol/failures.js'
import { MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../protocol/limits.js'
import { envelope, type Failure, type JsonObject } from '../protocol/messages.js'
import { startSpan, type TraceSpan } from '../protocol/tracing.js'
import { andThen, type Action } from './action.js'
import { AgentError, ChildError, reportFailure } from './agent-error.js'
import { agentIdOf, callChild, type ChildCall, type Parent } from './children.js'
import type { Connection } from './connection.js'
import type { UnsentTotal } from './event-writer.js'
import { HandlerRun } from './handler-run.js'
import { Questions } from './questions.js'
import type { Settings } from './settings.js'
import { Stream } from './stream.js'

export interface AttemptSetup {
  id: string
  attempt: number
  /** When the gateway created the run, if it says. */
  createdAt?: number
  agent_id: string
  context: JsonObject
  action: Action
  connection: Connection
  resumable: boolean
  settings: Settings
  unsent: UnsentTotal
  /** `abandoned`: the work was given up, so there is nothing to reattach to. */
  onEnd: (how: 'sent' | 'unsent' | 'abandoned', stream: Stream) => void
}

/** One attempt at a run: numbers its events, runs its handler, and ends exactly once. */
export class Attempt implements Parent {
  readonly id: string
  readonly createdAt?: number
  readonly stream: Stream
  context: JsonObject
  readonly #setup: AttemptSetup
  readonly #span: TraceSpan
  #seq = 0
  #bytes = 0
  #ended = false
  #abandoned = false
  #controller?: AbortController
  #questions?: Questions
  /** Rejects the calls, questions and drains that are under way. */
  #waiting?: Set<(reason: Error) => void>

  constructor(setup: AttemptSetup) {
    const { id, attempt, agent_id, action, context } = setup
    this.id = id
    this.createdAt = setup.createdAt
    this.context = context
    this.#setup = setup
    this.stream = new Stream(setup.resumable, setup.settings, setup.unsent, (reason) =>
      this.abandon(reason),
    )
    this.#span = startSpan(`handle ${agent_id}/${action.name}`, 'SERVER', context.traceparent, {
      paperclip_id: id,
      'paperclip.attempt': attempt,
    })
  }

  /** What a token for this attempt must name, besides its id and number. */
  get grant(): JsonObject {
    return { agent_id: this.#setup.agent_id, action: this.#setup.action.name }
  }

  get traceparent(): string {
    return this.#span.traceparent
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
    this.stream.backlog?.add(started, Buffer.byteLength(started))
    const { connection } = this.#setup
    this.stream.attach(connection)
    connection.open(
      `${handshake}${started}\n`,
      () => void this.#span.around(() => this.#work(input)),
    )
  }

  /** Ends the attempt now, whether or not its handler heeds the signal. */
  abort(reason: string): void {
    if (this.#ended) return
    this.#fail(failure('cancelled', reason))
    this.#controller ??= new AbortController()
    this.#controller.abort(abortError(reason))
  }

  /** Aborts the attempt, and keeps nothing for a gateway that comes back. */
  abandon(reason: string): void {
    this.#abandoned = true
    this.abort(reason)
  }

  /**
   * Abandons the attempt with no ending, so that its gateway takes it for `interrupted`. After a
   * `failed` it would not retry an idempotent action, and would pass any other to a fallback.
   */
  interrupt(reason: string): void {
    this.stream.cut()
    this.abandon(reason)
  }

  call(call: ChildCall): Promise<unknown> {
    const { standIn } = this.#setup.connection
    return this.#whileLive(() =>
      (standIn ? standIn.call(call) : callChild(this, call)).catch((error: unknown) => {
        if (!(error instanceof PaperclipError)) throw error
        throw new ChildError(`${agentIdOf(call)}/${call.action}`, error)
      }),
    )
  }

  ask(text: string, schema?: z.ZodType): Promise<unknown> {
    const { attempt, action } = this.#setup
    const questions = (this.#questions ??= new Questions(attempt, (question) =>
      this.send('input_required', action.builtIn('input_required', { ...question })),
    ))
    return this.#whileLive(() => questions.ask(text, schema))
  }

  drain(): Promise<void> {
    if (!this.#ended && !this.stream.isAhead) return Promise.resolve()
    return this.#whileLive(() => this.stream.drained())
  }

  answer(question_id: unknown, value: unknown): void {
    this.#questions?.answer(question_id, value)
  }

  /** Numbers and sends an event that has been checked. */
  send(event: string, payload: unknown): void {
    if (this.#ended) return
    const message = this.#encode(event, payload)
    const bytes = this.#measure(event, message)
    this.#seq++
    this.#bytes += bytes
    if (event === 'completed') this.#end(message, bytes)
    else this.stream.push(message, bytes)
  }

  get ended(): boolean {
    return this.#ended
  }

  #whileLive<Value>(begin: () => Promise<Value>): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      if (this.#ended) return reject(abortError('The attempt is over.'))
      const waiting = (this.#waiting ??= new Set()).add(reject)
      void begin()
        .then(resolve, reject)
        .finally(() => waiting.delete(reject))
    })
    // A handler that awaits several in turn has not reached the later ones when they reject.
    promise.catch(() => {})
    return promise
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
    this.#end(message, Buffer.byteLength(message), failed)
  }

  #end(message: string, bytes: number, failed?: Failure): void {
    this.#ended = true
    // A gateway hangs up before it cancels, and is not waiting for that ending.
    const awaited = !this.stream.connected && failed?.code !== 'cancelled'
    const how = this.#abandoned ? 'abandoned' : awaited ? 'unsent' : 'sent'
    this.stream.end(message, bytes)
    this.#setup.onEnd(how, this.stream)
    this.#span.end(failed?.code)
    this.#waiting?.forEach((reject) => reject(abortError(failed?.error ?? 'The attempt is over.')))
  }

  #encode(event: string, payload: unknown): string {
    const { id: paperclip_id, attempt } = this.#setup
    const seq = this.#seq + 1
    return JSON.stringify(envelope('event', { paperclip_id, event, payload, seq, attempt }))
  }

  /**
   * Gives the message's size, or throws if it is past a limit. That fails only this run, while an
   * oversize line on stdio would make the gateway restart the agent.
   */
  #measure(event: string, message: string): number {
    const bytes = Buffer.byteLength(message)
    const limit = this.#setup.settings.maxMessageBytes
    let problem: string
    if (bytes > limit) {
      problem = `"${event}" takes ${bytes} bytes, and max_message_bytes is ${limit}. Send less at once, or raise that limit in the agent and the gateway.`
    } else if (this.#seq >= MAX_JOURNAL_EVENTS || this.#bytes + bytes > MAX_JOURNAL_BYTES) {
      problem = `A run may send at most ${MAX_JOURNAL_EVENTS} events and ${MAX_JOURNAL_BYTES} bytes. Send fewer, or split the work.`
    } else if (event !== 'completed' && this.stream.isFull) {
      problem = `The gateway is behind, and the agent holds its max_unsent_bytes (${this.#setup.settings.maxUnsentBytes}) of events. Wait for run.drain() between events, or raise that limit.`
    } else return bytes
    throw new AgentError(problem, { code: 'invalid_execution_flow' })
  }
}

const abortError = (reason: string): Error => new DOMException(reason, 'AbortError')
