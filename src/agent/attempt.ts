import { failure } from '../protocol/failures.js'
import { MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../protocol/limits.js'
import {
  envelope,
  type Failure,
  type JsonObject,
  type ParkEvent,
  type StepRecord,
} from '../protocol/messages.js'
import { startSpan, type TraceSpan } from '../protocol/tracing.js'
import { andThen, type Action } from './action.js'
import { abortError, misuse, reportFailure } from './agent-error.js'
import { Child } from './child.js'
import type { ChildCall } from './children.js'
import type { Connection, StandIn } from './connection.js'
import { stepKey } from './durable/digest.js'
import { Names } from './durable/names.js'
import { Pass, type DurableAttempt } from './durable/pass.js'
import type { StepId } from './durable/step-log.js'
import type { UnsentTotal } from './event-writer.js'
import { HandlerRun, type Owner } from './handler-run.js'
import { answerOf, Questions, toQuestion, type Ask } from './questions.js'
import type { Durable } from './request.js'
import type { ChildRun } from './run.js'
import type { Settings } from './settings.js'
import { Stream } from './stream.js'
import type { ToolCall } from './tools.js'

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
  durable?: Durable
  settings: Settings
  unsent: UnsentTotal
  /** `abandoned`: the work was given up, so there is nothing to reattach to. */
  onEnd: (how: 'sent' | 'unsent' | 'abandoned', stream: Stream) => void
}

/** One attempt at a run: numbers its events, runs its handler, and ends exactly once. */
export class Attempt implements DurableAttempt, Owner {
  readonly id: string
  readonly createdAt?: number
  readonly stream: Stream
  /** Present if the action is durable. */
  readonly pass?: Pass
  context: JsonObject
  readonly #setup: AttemptSetup
  readonly #span: TraceSpan
  #seq = 0
  #bytes = 0
  #ended = false
  #abandoned = false
  #parked = false
  #asked = 0
  /** Until the handler begins, for a durable attempt that has yet to get its steps. */
  #begin?: () => void
  #controller?: AbortController
  #questions?: Questions
  #toolNames?: Names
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
    if (setup.durable) this.pass = new Pass(this, setup.durable, setup.settings)
  }

  /** What a token for this attempt must name, besides its id and number. */
  get grant(): JsonObject {
    return { agent_id: this.#setup.agent_id, action: this.#setup.action.name }
  }

  get traceparent(): string {
    return this.#span.traceparent
  }

  get standIn(): StandIn | undefined {
    return this.#setup.connection.standIn
  }

  get questions(): Questions {
    return (this.#questions ??= new Questions(
      {
        send: (event, payload) => {
          if (event !== 'input_required') return void this.#sendUrgently(event, payload)
          this.send(event, this.#setup.action.builtIn(event, { ...payload }))
        },
        changed: () => this.pass?.parking.touch(),
      },
      this.pass !== undefined,
    ))
  }

  /** Made when first needed: many handlers never look at it. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal
  }

  /** The handler runs only once the handshake has left, so it cannot hold the handshake back. */
  open(handshake: string, input: unknown): void {
    // `#work` hears of a rejection, but only later in the event loop.
    if (input instanceof Promise) input.catch(() => {})
    const { connection } = this.#setup
    const work = () => void this.#span.around(() => this.#work(input))
    this.stream.attach(connection)
    if (this.pass?.replay.loaded === false) {
      this.#begin = work
      return connection.open(handshake, () => {})
    }
    const started = this.#encode('started', {})
    this.#seq++
    this.stream.backlog?.add(started, Buffer.byteLength(started))
    connection.open(`${handshake}${started}\n`, work)
  }

  /** Takes a page of a durable run's log. Gives false if an earlier page is missing. */
  load(after: number, records: readonly StepRecord[]): boolean {
    const { replay } = this.pass!
    if (!replay.load(after, records)) return false
    const begin = this.#begin
    if (begin && replay.loaded) {
      this.#begin = undefined
      this.#sendUrgently('started', {})
      setImmediate(begin)
    }
    return true
  }

  /** Parks a durable attempt as soon as none of its steps is running. */
  windDown(): void {
    if (this.#begin) this.park({})
    else this.pass?.close()
  }

  /** Ends the attempt, and leaves the handler where it is: nothing that it awaits will settle. */
  park(waits: ParkEvent): void {
    if (this.#ended) return
    if (this.#begin) this.#sendUrgently('started', {})
    this.#parked = true
    this.#waiting = undefined
    const message = this.#encode('paperclip_park', waits)
    this.#end(message, Buffer.byteLength(message))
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

  start(call: ChildCall): ChildRun {
    const child = new Child(this, call)
    return child.handle(() => child.run())
  }

  ask(ask: Ask): Promise<unknown> {
    return this.whileLive(async () => {
      const question = toQuestion(`q-${this.#setup.attempt}-${++this.#asked}`, ask)
      return answerOf(ask, await this.questions.ask(question, ask.options.signal))
    })
  }

  tool(call: ToolCall): Promise<unknown> {
    const name = (this.#toolNames ??= new Names()).ofTool(call)
    const key = stepKey(`${this.id}/${this.createdAt}`, name)
    return this.whileLive(() => call.run(name, { key, signal: this.signal }))
  }

  step(name: string): Promise<never> {
    return this.#refuseAsPlain(`run.step("${name}")`)
  }

  sleep(name: string): Promise<never> {
    return this.#refuseAsPlain(`run.sleep("${name}")`)
  }

  drain(): Promise<void> {
    if (!this.#ended && !this.stream.isAhead) return Promise.resolve()
    return this.whileLive(() => this.stream.drained())
  }

  /** Numbers and sends an event that has been checked. `step` is the one whose body sent it. */
  send(event: string, payload: unknown, step?: string): void {
    if (this.#ended) return
    const message = this.#encode(event, payload, step)
    const bytes = this.#measure(event, message)
    this.#seq++
    this.#bytes += bytes
    if (event === 'completed') this.#end(message, bytes)
    else this.stream.push(message, bytes)
  }

  /** Gives the record's `seq`. The gateway holds the log to its limits, over all attempts. */
  sendRecord(record: StepRecord): number {
    return this.#sendUrgently('paperclip_step', record)
  }

  get ended(): boolean {
    return this.#ended
  }

  /** Rejects if the attempt ends first, and never settles if it is parked first. */
  whileLive<Value>(begin: () => Promise<Value>): Promise<Value> {
    const promise = new Promise<Value>((resolve, reject) => {
      if (this.#parked) return
      if (this.#ended) return reject(abortError('The attempt is over.'))
      const waiting = (this.#waiting ??= new Set()).add(reject)
      const settle =
        <Outcome>(how: (outcome: Outcome) => void) =>
        (outcome: Outcome) => {
          waiting.delete(reject)
          if (!this.#parked) how(outcome)
        }
      begin().then(settle(resolve), settle(reject))
    })
    // A handler that awaits several in turn has not reached the later ones when they reject.
    promise.catch(() => {})
    return promise
  }

  #refuseAsPlain(what: string): Promise<never> {
    const message = `${what} needs a durable action. Add durable: true to "${this.#setup.action.name}" in the contract.`
    return this.whileLive(() => Promise.reject(misuse(message)))
  }

  #sendUrgently(event: string, payload: object): number {
    if (this.#ended) return Infinity
    const message = this.#encode(event, payload)
    this.stream.push(message, Buffer.byteLength(message), true)
    return ++this.#seq
  }

  async #work(parsing: unknown): Promise<void> {
    const { id, action } = this.#setup
    try {
      const input: unknown = parsing instanceof Promise ? await parsing : parsing
      if (this.#ended) return
      const output = await action.handler(
        input,
        new HandlerRun(this.pass ?? this, this.#setup, this),
      )
      if (this.#ended) return
      this.pass?.conclude()
      const sending = andThen(action.result(output), (result) => this.send('completed', result))
      if (sending) await sending
    } catch (error) {
      if (this.#ended && (error as Error | undefined)?.name === 'AbortError') return
      const failed = reportFailure(error, id, action.name)
      if (this.#ended) return
      this.pass?.conclude()
      this.#fail(failed, this.pass?.outcomes.stepBehind(error))
    }
  }

  #fail(failed: Failure, step?: StepId): void {
    let message = this.#encode('failed', step ? { ...failed, step } : failed)
    if (Buffer.byteLength(message) > this.#setup.settings.maxMessageBytes) {
      const error = 'The agent failed, with a message that is larger than max_message_bytes.'
      message = this.#encode('failed', { ...failed, error, details: undefined, step })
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
    const reason = failed?.error ?? 'The attempt is over.'
    this.#waiting?.forEach((reject) => reject(abortError(reason)))
    this.#questions?.clear()
    this.pass?.end(reason)
  }

  #encode(event: string, payload: unknown, step?: string): string {
    const { id: paperclip_id, attempt } = this.#setup
    const seq = this.#seq + 1
    return JSON.stringify(envelope('event', { paperclip_id, event, payload, seq, attempt, step }))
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
    throw misuse(problem)
  }
}
