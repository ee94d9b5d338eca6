import type { z } from 'zod'
import type { CallOptions } from '../client/client.js'
import type { ActionName, Contract, InputOf, OutputOf } from '../protocol/contract.js'
import type { JsonObject, ResultPayload } from '../protocol/messages.js'

export type ChildOptions = Pick<CallOptions, 'context' | 'priority' | 'signal' | 'timeout_ms'>

/** A result that is incomplete but still of use. `run.partial` makes one. */
export class PartialResult<Output = unknown> {
  // A private member keeps a plain `{ data, metadata }` from passing for one of these.
  declare private readonly brand: never
  readonly data: Partial<Output>
  readonly metadata?: JsonObject

  constructor(data: Partial<Output>, metadata?: JsonObject) {
    this.data = data
    this.metadata = metadata
  }
}

/** The payload may be left out if it has no required field. */
type PayloadArgument<Payload> =
  Record<never, never> extends Payload ? [payload?: Payload] : [payload: Payload]

/**
 * One attempt at a run, as its handler sees it. The functions may be destructured. An event that
 * breaks the contract throws, and one sent after the attempt is over is dropped.
 */
export interface Run<Output = unknown, Events = Record<never, never>> {
  /** The `paperclip_id`, which is the same for every attempt. */
  readonly id: string
  /** Counts from 1. */
  readonly attempt: number
  /** The caller's context, with the fields that the gateway sets, such as `user_id`. */
  readonly context: JsonObject
  /** Aborts when the attempt is cancelled or times out, or its gateway is gone. */
  readonly signal: AbortSignal
  /** Sends an event that the contract declares for this action. */
  readonly emit: <Name extends keyof Events & string>(
    name: Name,
    ...payload: PayloadArgument<Events[Name]>
  ) => void
  /** `percent` runs from 0 to 100. */
  readonly progress: (percent?: number, message?: string) => void
  /** Appends to the text that callers see as it is written. */
  readonly delta: (text: string, channel?: 'text' | 'reasoning') => void
  /**
   * Waits while the gateway is behind with this attempt's events. Await it between events in a loop
   * that may outpace the gateway. Rejects with an `AbortError` once the attempt is over.
   */
  readonly drain: () => Promise<void>
  /** Return this to end with the status `partial`, which the output schema does not bind. */
  readonly partial: (data: Partial<Output>, metadata?: JsonObject) => PartialResult<Output>
  /**
   * Runs an action of an agent in this one's `may_call`, as a child run, once even if the gateway
   * restarts. Rejects with a `PaperclipError` if the child fails, and with an `AbortError` if this
   * attempt ends first.
   */
  readonly call: {
    <Data = unknown>(
      agent_id: string,
      action: string,
      input?: object,
      options?: ChildOptions,
    ): Promise<ResultPayload<Data>>
    <C extends Contract, A extends ActionName<C>>(
      contract: C,
      action: A,
      input: InputOf<C, A>,
      options?: ChildOptions,
    ): Promise<ResultPayload<OutputOf<C, A>>>
  }
  /**
   * Asks a person, and waits with the run's clock stopped. Questions open one at a time, in the
   * order asked. Rejects with an `AbortError` if the attempt ends first.
   */
  readonly ask: <Answer = unknown>(question: string, schema?: z.ZodType<Answer>) => Promise<Answer>
}
