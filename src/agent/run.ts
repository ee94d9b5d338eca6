import type { z } from 'zod'
import type { CallOptions } from '../client/client.js'
import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import type { FileReference } from '../protocol/file-reference.js'
import type { JsonObject, ResultPayload, RunEvent } from '../protocol/messages.js'

export interface ChildOptions extends Pick<
  CallOptions,
  'context' | 'priority' | 'signal' | 'start_at' | 'timeout_ms'
> {
  /** In a durable action: names the call, in place of its agent, action and input. */
  id?: string
}

/** A child run, as its parent's handler sees it. The functions need no `this`. */
export interface ChildRun<Data = unknown, Declared = Record<never, never>> {
  readonly id: string
  /** What `run.call` would give. Nobody has to await it. */
  readonly result: Promise<ResultPayload<Data>>
  /**
   * Yields the child's journal from its start, in a replay too unless the child has been erased.
   * Throws only if the journal cannot be read. Leaving the loop does not stop the child.
   */
  readonly events: () => AsyncIterableIterator<RunEvent<Data, Declared>>
  /** Resolves once the child has ended. */
  readonly cancel: (reason?: string) => Promise<void>
}

export interface AskOptions {
  /** Only a user with this scope, or an admin, may answer. The run's own user may not. */
  scope?: string
  /** Up to a year. After it, `ask` rejects with the code `timeout`, and the run goes on. */
  timeout_ms?: number
  /** Withdraws the question: `ask` rejects with the code `cancelled`, unless an answer came first. */
  signal?: AbortSignal
  /** Gives `{ value, user_id }` in place of the value. */
  with_user?: boolean
  /** In a durable action: names the question, in place of its text. */
  id?: string
}

export interface StepContext {
  /** A UUID that is the same on each try of this step of this run. Use it as an idempotency key. */
  readonly key: string
  /** Aborts if the attempt ends while the body runs. */
  readonly signal: AbortSignal
}

export interface StepOptions {
  /** After a crash in the body, reject with the code `step_interrupted` and do not run it again. */
  once?: boolean
}

export interface ToolOptions {
  /** The model's id for the call. In a durable action it also names the step, in place of the input. */
  id?: string
}

/** A Node stream is an async iterable. */
export type FileBody =
  | string
  | ArrayBuffer
  | ArrayBufferView
  | Blob
  | ReadableStream<Uint8Array>
  | AsyncIterable<string | Uint8Array>

export interface SaveOptions {
  /** By default a blob's own, `text/plain` for a string, and else `application/octet-stream`. */
  type?: string
}

/** A count that is missing is taken as 0. */
export interface UsageOptions {
  input_tokens?: number | null
  output_tokens?: number | null
  model?: string | null
}

type Unwritten = undefined | symbol | ((...args: never) => unknown)

/** What comes back when `Value` is written by `JSON.stringify` and parsed. */
type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends { toJSON(): infer Json }
    ? Json
    : Value extends Unwritten
      ? undefined
      : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? Record<never, never>
        : Value extends readonly unknown[]
          ? { [At in keyof Value]: AsJsonItem<Value[At]> }
          : Value extends string | number | boolean
            ? Value
            : Value extends object
              ? { [Key in keyof Value]: AsJson<Value[Key]> }
              : Value

type AsJsonItem<Item> = Item extends Unwritten ? null : AsJson<Item>

/** `Value` with `never` for each part that JSON cannot carry. A Date or a Map has methods. */
type Storable<Value> = Value extends bigint | symbol | Date | ((...args: never) => unknown)
  ? never
  : Value extends readonly (infer Item)[]
    ? readonly Storable<Item>[]
    : Value extends object
      ? { [Key in keyof Value]: Storable<Value[Key]> }
      : Value

type OnlyJson<Value> = [Value] extends [Storable<Value>]
  ? unknown
  : { error: 'The result of a step must be JSON, with no Date, BigInt, Map or function in it.' }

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
  readonly context: JsonObject & { session_id?: string }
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
  /** Appends to the JSON of the output, which callers see as `draft` while it is written. */
  readonly draft: (jsonText: string) => void
  /** Adds to the run's count of tokens. Call it after each call of a model. */
  readonly usage: (usage: UsageOptions) => void
  /**
   * Runs `body` and shows it to callers as a tool call, with its input and its output or failure.
   * Gives the output as `JSON.stringify` writes it. In a durable action it is a step.
   */
  readonly tool: <Result>(
    name: string,
    input: unknown,
    body: (step: StepContext) => Result,
    options?: ToolOptions,
  ) => Promise<AsJson<Awaited<Result>>>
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
  /** Like `call`, with the child's events to read. It never throws: a refusal rejects `result`. */
  readonly start: {
    <Data = unknown, Declared = Record<never, never>>(
      agent_id: string,
      action: string,
      input?: object,
      options?: ChildOptions,
    ): ChildRun<Data, Declared>
    <C extends Contract, A extends ActionName<C>>(
      contract: C,
      action: A,
      input: InputOf<C, A>,
      options?: ChildOptions,
    ): ChildRun<OutputOf<C, A>, EventsOf<C, A>>
  }
  /**
   * Asks a person, and waits with the run's clock stopped. Questions open one at a time, in the
   * order asked. Rejects with an `AbortError` if the attempt ends first.
   */
  readonly ask: {
    <Answer = unknown>(
      question: string,
      schema: z.ZodType<Answer> | undefined,
      options: AskOptions & { with_user: true },
    ): Promise<{ value: Answer; user_id: string }>
    <Answer = unknown>(
      question: string,
      schema?: z.ZodType<Answer>,
      options?: AskOptions & { with_user?: false },
    ): Promise<Answer>
  }
  /**
   * In a durable action: runs `body`, and gives a copy of its result once that is stored. A replay
   * gets the stored result or failure, and does not run it. Each step needs a name of its own.
   */
  readonly step: <Result>(
    name: string,
    body: ((step: StepContext) => Result) & OnlyJson<Awaited<Result>>,
    options?: StepOptions,
  ) => Promise<Awaited<Result>>
  /** In a durable action: waits for so many milliseconds, or until then, for up to a year. */
  readonly sleep: (name: string, until: number | Date) => Promise<void>
  /**
   * Gives the content of one of this run's files, as a stream. Rejects with the code
   * `invalid_payload` if the file is gone.
   */
  readonly open: (file: FileReference) => Promise<Response>
  /**
   * Stores a file as the user's, and gives the reference to put in an output or an event. Each call
   * makes a new file, so in a durable action it belongs in a step.
   */
  readonly save: (name: string, body: FileBody, options?: SaveOptions) => Promise<FileReference>
}
