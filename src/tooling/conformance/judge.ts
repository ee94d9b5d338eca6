/** The gateway's verdicts on one run's messages, each put down to a rule. */
import {
  isFromOtherAttempt,
  judgeEvent,
  readAgentMessage,
} from '../../gateway/runs/machine/guard.js'
import type { CompiledAction } from '../../protocol/compiled-contract.js'
import { afterEvent, afterHandshake, isEnding, type Phase } from '../../protocol/flow.js'
import { describeDetails } from '../../protocol/json.js'
import type {
  AgentEventPayload,
  AgentRequestPayload,
  HandshakePayload,
  ParkEvent,
  Question,
} from '../../protocol/messages.js'
import type { DurableSide } from './durable-side.js'
import type { Fault } from './report.js'

export class Judge {
  handshake?: HandshakePayload
  ending?: AgentEventPayload
  /** Set from a `paperclip_park` until the run wakes. */
  parked?: ParkEvent
  /** The question that is open. */
  question?: Question
  /** The latest question that the agent has taken back. */
  withdrawn?: Question
  /** How many events have counted, which is also the latest `seq`. */
  events = 0
  numbered = false
  /** Whether a message has left out `attempt`. */
  unaddressed = false
  readonly asked = new Set<string>()
  readonly #askedInAttempt = new Set<string>()
  readonly #request: AgentRequestPayload
  readonly #action: CompiledAction
  readonly #resumable: boolean
  readonly #durable?: DurableSide
  #attempt: number
  #phase: Phase = 'sent'

  constructor(
    request: AgentRequestPayload,
    action: CompiledAction,
    resumable: boolean,
    durable?: DurableSide,
  ) {
    this.#attempt = request.attempt
    this.#durable = durable
    this.#request = request
    this.#action = action
    this.#resumable = resumable
  }

  /** Takes the next message, and says what is wrong with it. */
  read(raw: unknown): Fault | undefined {
    const attempt = this.#attempt
    // What follows a park is dropped, like what follows any last event.
    if (isFromOtherAttempt(raw, attempt) && !isFromOtherAttempt(raw, this.#request.attempt))
      return undefined
    const message = readAgentMessage(raw)
    if (message.type === 'violation') {
      const inFailure = message.details?.every(({ path }) => /^\/failure(\/|$)/.test(path))
      return { rule: inFailure ? 'failure-shape' : 'messages', what: message.violation }
    }
    const { paperclip_id } = this.#request
    const said = message.payload
    if (said.paperclip_id !== paperclip_id || (said.attempt ?? attempt) !== attempt) {
      return { rule: 'messages', what: 'sent a message for another run or attempt' }
    }
    this.unaddressed ||= said.attempt === undefined
    return message.type === 'event' ? this.#event(message.payload) : this.#greet(message.payload)
  }

  /** The open question has been answered or closed. */
  settled(): void {
    this.question = undefined
    if (this.#phase === 'asking') this.#phase = 'started'
  }

  /** A new connection begins with a new handshake. */
  reconnected(): void {
    this.handshake = undefined
  }

  /** A parked run goes on as its next attempt, whose number this gives. */
  woken(): number {
    this.parked = undefined
    this.events = 0
    this.#phase = 'sent'
    this.#askedInAttempt.clear()
    return ++this.#attempt
  }

  #greet(handshake: HandshakePayload): Fault | undefined {
    const deferred = this.handshake?.status === 'deferred'
    const step = afterHandshake(this.handshake ? this.#phase : 'sent', deferred)
    if (step.violation !== undefined) return { rule: 'handshake', what: step.violation }
    if (this.#phase === 'sent') this.#phase = step.phase
    this.handshake = handshake
    return undefined
  }

  #event(message: AgentEventPayload): Fault | undefined {
    const { event, payload = {}, seq = this.events + 1 } = message
    if (seq <= this.events) return undefined
    if (seq > this.events + 1) return { rule: 'seq', what: `skipped event ${this.events + 1}` }

    const phase = this.handshake ? this.#phase : 'sent'
    const durable = this.#durable !== undefined
    const verdict = judgeEvent(phase, message, this.#action, durable)
    if (verdict.type === 'violation') {
      const what = verdict.violation
      if (phase === 'sent') return { rule: 'handshake', what }
      if (afterEvent(phase, event, durable).violation !== undefined)
        return { rule: 'event-order', what }
      return { rule: event === 'failed' ? 'failure-shape' : 'event-schema', what }
    }
    if ((this.#resumable || durable) && message.seq === undefined) {
      const claim = this.#resumable ? 'resumable' : 'durable'
      return { rule: 'seq', what: `says that it is ${claim}, but sent an event with no "seq"` }
    }
    const fault = this.#durable?.read(message)
    if (fault) return fault
    this.#phase = verdict.phase
    this.events = seq
    this.numbered ||= message.seq !== undefined

    if (event === 'input_required') {
      const question = payload as unknown as Question
      if (this.#askedInAttempt.has(question.question_id)) {
        return { rule: 'questions', what: `asked question "${question.question_id}" twice` }
      }
      this.#askedInAttempt.add(question.question_id)
      this.asked.add(question.question_id)
      this.question = question
    }
    if (
      event === 'paperclip_question_closed' &&
      payload.question_id === this.question?.question_id
    ) {
      this.withdrawn = this.question
    }
    if (event === 'paperclip_park') this.parked = payload
    if (isEnding(event)) this.ending = message
    const details = isSuccess(message) && this.#action.output(payload.data ?? null)
    if (!details) return undefined
    const what = `gave a result that breaks its contract: ${describeDetails('data', details)}`
    return { rule: 'output', what }
  }
}

export const isSuccess = (last: AgentEventPayload | undefined): boolean =>
  last?.event === 'completed' && last.payload?.status !== 'partial'
