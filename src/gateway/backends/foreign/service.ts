/** What is particular to one kind of agent that does not speak 1.2. */
import type {
  AgentFailure,
  AgentRequestPayload,
  JsonObject,
  JsonSchema,
} from '../../../protocol/messages.js'
import type { Backend, Callback, Closure } from '../backend.js'
import { closureByError } from '../http-closures.js'
import type { SharedPause } from '../shared-pause.js'

export interface Service extends Pick<
  Backend,
  'contract' | 'capacity' | 'callsBack' | 'vet' | 'ready' | 'describe' | 'close'
> {
  /** Does one attempt. Rejects with a `Reported` or a `Lost`; any other error counts as a break. */
  perform(job: Job): Promise<Result>
}

export interface Job {
  readonly request: AgentRequestPayload
  /** Aborts on a cancel or a timeout, and when the gateway gives the attempt up. */
  readonly signal: AbortSignal
  /** Says that the work has begun. An event, a question or a result says so too. */
  started(): void
  emit(event: string, payload?: JsonObject): void
  /** Asks the caller, and resolves to the answer. */
  ask(question: string, schema?: JsonSchema): Promise<unknown>
  /** Resolves when more may be read from the agent: at once, unless the attempt is paused. */
  resumed(): Promise<void>
  /** Passes the attempt's pauses on to a stream that it shares with others. */
  sharesPause(stream: SharedPause): void
  /** Set by a service that `callsBack`. */
  onCallback?: (callback: Callback) => void
}

export interface Result {
  data: unknown
  status?: 'success' | 'partial'
  metadata?: JsonObject
}

/** The agent said that it failed. Callers see `failure`; `raw` goes only to the log. */
export class Reported extends Error {
  constructor(
    readonly failure: AgentFailure,
    readonly raw?: string,
  ) {
    super(failure.error)
  }
}

/** The attempt ended without a result or a failure from the agent. */
export class Lost extends Error {
  constructor(readonly closure: Closure) {
    super(`it ${closure.what}${closure.cause ? `: ${closure.cause}` : ''}`)
  }
}

export const tooLarge = (maxBytes: number): Lost =>
  new Lost({ how: 'garbled', what: `sent a message of more than ${maxBytes} bytes` })

/** Any error but a `Lost` or an unreadable reply counts as a break. */
export const toLost = (error: unknown): Lost =>
  error instanceof Lost ? error : new Lost(closureByError(error, true))
