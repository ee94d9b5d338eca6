import type { JsonObject } from '../protocol/messages.js'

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
 * One attempt at a run, as its handler sees it. The functions may be destructured. Each throws if
 * its event breaks the contract, and does nothing once the attempt is over.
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
  /** Return this to end with the status `partial`, which the output schema does not bind. */
  readonly partial: (data: Partial<Output>, metadata?: JsonObject) => PartialResult<Output>
}
