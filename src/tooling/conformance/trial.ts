import { setTimeout as sleep } from 'node:timers/promises'
import type { Closure, Connection, Notice } from '../../gateway/backends/backend.js'
import { readAgentMessage } from '../../gateway/runs/machine/guard.js'
import { agentTimer } from '../../gateway/runs/executor/agent-timer.js'
import { isEnding } from '../../protocol/flow.js'
import { describeDetails } from '../../protocol/json.js'
import {
  envelope,
  type AgentEventPayload,
  type ParkEvent,
  type Question,
} from '../../protocol/messages.js'
import { compileSchema } from '../../protocol/validator.js'
import { WrongCall } from '../wrong-call.js'
import { DurableSide } from './durable-side.js'
import { Judge } from './judge.js'
import type { Fault, Rule } from './report.js'
import { StepLog } from './step-log.js'
import type { Subject } from './subject.js'
import type { Request } from './wire.js'

const POLL_MS = 5
/** Lets a second question arrive while the first is open, as it would with a person answering. */
const THINK_MS = 50
const REPEAT_MS = 100
/** A handshake that is this overdue is taken not to be coming. */
const OVERDUE_MS = 10_000
const ANSWERER = 'conformance'
const WITHDRAWN = { code: 'cancelled', message: 'The question was withdrawn.' }

/** One request to the agent, and what came of it. A run that parks is woken at once. */
export class Trial {
  readonly judge: Judge
  readonly durable?: DurableSide
  request: Request
  fault?: Fault
  /** The latest message. */
  frame?: unknown
  /** Set if the agent turned the request away with an HTTP status. */
  refusal?: Closure
  handshakeMs?: number
  /** Set if the handshake missed its deadline. The run is followed all the same. */
  late?: Fault
  /** The last event of a run that was cancelled, which is not judged. */
  afterCancel?: AgentEventPayload
  /** Breaks the connection once this many events have come. */
  cutAfter?: number
  /** Leaves each question open until the run has parked for it. */
  answersOnlyParked = false
  readonly #subject: Subject
  #connection?: Connection
  #stopWaiting?: () => void
  #stopListening?: () => void
  #cancelled = false
  #wrongCall?: Error

  constructor(subject: Subject, request: Request, log = new StepLog()) {
    this.#subject = subject
    this.request = request
    if (request.payload.durable) this.durable = new DurableSide(log)
    this.judge = new Judge(request.payload, subject.action, subject.resumable, this.durable)
  }

  get open(): boolean {
    return this.#connection !== undefined
  }

  get rejected(): boolean {
    return this.refusal !== undefined || this.judge.handshake?.status === 'rejected'
  }

  /** Sends the request, or with `resume` sends it again on a new connection. */
  send(resume?: { resume_after: number; epoch: number }): this {
    const { wire, handshakeMs } = this.#subject
    this.request = { ...this.request, payload: { ...this.request.payload, ...resume } }
    let sentAt = performance.now()
    let missed = false
    const live = (): boolean => this.#connection === connection
    const deliver = (notice: Notice, rule: Rule) => this.#deliver(notice, rule, live)
    this.request = this.durable?.connect(this.request, deliver) ?? this.request
    this.judge.reconnected()
    const connection: Connection = wire.send(this.request, {
      sent: () => {
        if (!live() || this.handshakeMs !== undefined || resume) return
        sentAt = performance.now()
        this.#stopWaiting = agentTimer(handshakeMs, () => (missed = true))
      },
      alive: () => live() && this.#listen(),
      closed: (closure) => live() && this.#closed(closure),
      message: (frame) => {
        if (!live()) return
        const greeted = this.judge.handshake !== undefined
        this.#message(frame)
        if (greeted || !this.judge.handshake) return
        if (live()) void this.durable?.greeted(this.judge.handshake.process_id)
        if (this.handshakeMs !== undefined) return
        this.#stopWaiting?.()
        this.handshakeMs = Math.round(performance.now() - sentAt)
        const what = `took ${this.handshakeMs} ms over a handshake that is due in ${handshakeMs} ms`
        if (missed) this.late = { rule: 'handshake-time', what, frame, sent: this.request }
      },
    })
    this.#connection = connection
    return this
  }

  /** Waits until `reached`, or the connection is over, or `ms` are up. False in the last case. */
  async until(ms: number, reached = (): boolean => false): Promise<boolean> {
    const wait = { over: false }
    const stop = agentTimer(ms, () => (wait.over = true))
    try {
      while (this.open && !reached() && !wait.over) {
        await sleep(POLL_MS, undefined, { signal: this.#subject.signal })
      }
    } finally {
      stop()
    }
    if (this.#wrongCall) throw this.#wrongCall
    return !this.open || reached()
  }

  /** Waits for the handshake, well past its deadline. */
  async greeted(): Promise<this> {
    const { timeoutMs, handshakeMs, wire } = this.#subject
    const ms = Math.min(timeoutMs, handshakeMs + OVERDUE_MS)
    if (await this.until(ms, () => this.judge.handshake !== undefined)) return this
    const what = `sent no handshake for this run within ${ms} ms`
    return this.#fail({ rule: 'handshake', what, frame: wire.stray })
  }

  async ended(): Promise<this> {
    const { timeoutMs } = this.#subject
    await this.greeted()
    if (await this.until(timeoutMs)) return this
    const waits =
      this.durable?.log.sleep ?? (this.answersOnlyParked ? this.judge.question : undefined)
    const what = `did not ${waits ? 'park' : 'end'} the run within ${timeoutMs} ms. If it needs longer, raise --timeout-ms`
    return this.#fail({ rule: waits ? 'durable-park' : 'ending', what, frame: this.frame })
  }

  /** Tries once. A gateway would drop all that follows, so none of it is judged. */
  cancel(): Promise<boolean> {
    this.#cancelled = true
    this.#stopListening?.()
    return this.#subject.wire.deliver(this.cancelMessage)
  }

  get cancelMessage(): Notice {
    return envelope('cancel', { ...this.#address, reason: 'A conformance test.' })
  }

  /** Repeats a delivery while it is of use, as a gateway does. */
  async insist(deliver: () => Promise<boolean>): Promise<boolean> {
    const until = performance.now() + this.#subject.limits.stopMs
    while (!(await deliver())) {
      if ((await this.until(REPEAT_MS)) || performance.now() > until) return false
    }
    return true
  }

  /** Stops listening, and stops any work that may be going on. */
  async dispose(): Promise<void> {
    const over = this.judge.ending ?? this.afterCancel ?? this.rejected
    this.#disconnect()
    if (!over) await this.cancel()
  }

  get #address() {
    const { paperclip_id, attempt } = this.request.payload
    return { paperclip_id, attempt, scope_token: this.#subject.token(this.request.payload) }
  }

  #message(frame: unknown): void {
    this.frame = frame
    const { judge } = this
    if (this.#cancelled) {
      const message = readAgentMessage(frame)
      if (message.type !== 'event') return
      if (!isEnding(message.payload.event) && message.payload.event !== 'paperclip_park') return
      this.afterCancel = message.payload
      return this.#disconnect()
    }
    const { question, withdrawn } = judge
    const fault = judge.read(frame)
    if (fault) return void this.#fail({ ...fault, frame })
    if (judge.ending || this.rejected) return this.#disconnect(true)
    if (judge.parked) return void this.#orWrongCall(() => this.#wake(judge.parked!))
    if (judge.events === this.cutAfter) {
      this.cutAfter = undefined
      return this.#disconnect()
    }
    if (judge.withdrawn && judge.withdrawn !== withdrawn) return this.#withdraw(judge.withdrawn)
    if (!judge.question || judge.question === question || this.answersOnlyParked) return
    void this.#orWrongCall(() => this.#answer(judge.question!))
  }

  /** Runs `work` at once. What it throws ends the trial, and is thrown to whoever waits. */
  async #orWrongCall(work: () => unknown): Promise<void> {
    try {
      await work()
    } catch (error) {
      this.#wrongCall = error as Error
      this.#disconnect()
    }
  }

  async #answer(question: Question): Promise<void> {
    const { attempt } = this.request.payload
    await sleep(THINK_MS)
    const live = () => this.open && this.request.payload.attempt === attempt
    if (!live() || this.#cancelled || this.judge.question !== question) return
    const answer = { question_id: question.question_id, ...this.#settle(question) }
    await this.#deliver(envelope('answer', { ...this.#address, ...answer }), 'questions', live)
  }

  /** Answers the open question, as far as the gateway is concerned. */
  #settle(question: Question) {
    const { question_id: name, schema } = question
    const value = this.#subject.answer(question, [...this.judge.asked].indexOf(name))
    const details = compileSchema(schema)(value)
    if (details) {
      const problem = describeDetails('value', details)
      throw new WrongCall(`The answer does not fit "${question.question}": ${problem}.`)
    }
    const result = { value, user_id: ANSWERER }
    this.judge.settled()
    this.durable?.log.add({ kind: 'ask', name, status: 'completed', result })
    return result
  }

  #withdraw({ question_id }: Question): void {
    const connection = this.#connection
    this.judge.settled()
    this.durable?.log.add({ kind: 'ask', name: question_id, status: 'failed', error: WITHDRAWN })
    const closed = envelope('question_closed', {
      ...this.#address,
      question_id,
      reason: 'withdrawn' as const,
    })
    void this.#deliver(closed, 'questions', () => this.#connection === connection)
  }

  #wake(parked: ParkEvent): void {
    const { judge, durable } = this
    this.#disconnect(true)
    const { question } = judge
    if (question && question.question_id === parked.question_id && !durable!.isEarly)
      this.#settle(question)
    durable!.wake(parked)
    const { resume_after, epoch, ...before } = this.request.payload
    const payload = { ...before, attempt: judge.woken() }
    payload.context = { ...payload.context, scope_token: this.#subject.token(payload) }
    this.request = { ...this.request, payload }
    this.send()
  }

  async #deliver(sent: Notice, rule: Rule, live: () => boolean): Promise<void> {
    const over = () => !live() || this.#cancelled
    if ((await this.insist(async () => over() || this.#subject.wire.deliver(sent))) || over())
      return
    const what = `did not take the "${sent.type}" of a live run with a 2xx`
    this.#fail({ rule, what, frame: this.frame, sent })
  }

  #listen(): void {
    const { resumable, limits } = this.#subject
    if (!resumable || this.#cancelled) return
    this.#stopListening?.()
    this.#stopListening = agentTimer(limits.silenceMs, () => {
      const what = `was silent for ${limits.silenceMs} ms, which a gateway takes for a break`
      this.#fail({ rule: 'heartbeat', what, frame: this.frame })
    })
  }

  #closed(closure: Closure): void {
    const { how, what, cause } = closure
    if (how === 'refused') this.refusal = closure
    if (how === 'refused' || this.#cancelled) return this.#disconnect()
    const rule = how === 'garbled' ? 'messages' : this.judge.handshake ? 'ending' : 'handshake'
    this.#fail({ rule, what, frame: how === 'broken' ? (this.frame ?? cause) : cause })
  }

  #fail(fault: Fault): this {
    this.fault ??= { sent: this.request, ...fault }
    this.#disconnect()
    return this
  }

  #disconnect(finished = false): void {
    this.#stopWaiting?.()
    this.#stopListening?.()
    this.#connection?.close(finished)
    this.#connection = undefined
  }
}
