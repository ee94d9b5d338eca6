import type { z } from 'zod'
import type { Contract } from '../protocol/contract.js'
import type { JsonObject } from '../protocol/messages.js'
import type { Action, UntypedRun } from './action.js'
import type { ChildCall } from './children.js'
import { openFile, saveFile, type FileHost } from './files.js'
import type { Ask } from './questions.js'
import {
  PartialResult,
  type AskOptions,
  type ChildOptions,
  type ChildRun,
  type StepContext,
  type StepOptions,
  type UsageOptions,
} from './run.js'
import { ToolCall, type ToolHost } from './tools.js'

/** The attempt that a handler works for, or its pass if the action is durable. */
export interface Owner {
  readonly signal: AbortSignal
  readonly ended: boolean
  readonly traceparent: string
  send(event: string, payload: unknown): void
  drain(): Promise<void>
  start(call: ChildCall): ChildRun
  ask(ask: Ask): Promise<unknown>
  tool(call: ToolCall): Promise<unknown>
  step(name: string, body: (step: StepContext) => unknown, options?: StepOptions): Promise<unknown>
  sleep(name: string, until: number | Date): Promise<void>
}

type Facts = Pick<UntypedRun, 'id' | 'attempt' | 'context'> & { action: Action }

/** The `run` argument of a handler. */
export class HandlerRun implements UntypedRun {
  readonly id: string
  readonly attempt: number
  readonly context: JsonObject
  readonly #owner: Owner
  readonly #action: Action
  readonly #host: FileHost

  constructor(owner: Owner, { id, attempt, context, action }: Facts, host: FileHost) {
    this.id = id
    this.attempt = attempt
    this.context = context
    this.#owner = owner
    this.#action = action
    this.#host = host
  }

  static isDurable(run: object): boolean {
    return #action in run && run.#action.durable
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

  readonly draft = (text: string): void => this.#builtIn('paperclip_draft', { text })

  readonly usage = ({ input_tokens, output_tokens, model }: UsageOptions): void =>
    this.#builtIn('paperclip_usage', {
      input_tokens: countOf(input_tokens),
      output_tokens: countOf(output_tokens),
      model: model ?? undefined,
    })

  readonly tool = ((...call: Parameters<UntypedRun['tool']>) => {
    const owner = this.#owner
    const host: ToolHost = {
      id: this.id,
      traceparent: owner.traceparent,
      get ended() {
        return owner.ended
      },
      send: (event) => this.#builtIn('paperclip_tool', event),
    }
    const result = new Promise((resolve) => resolve(owner.tool(new ToolCall(host, ...call))))
    // A handler that awaits several in turn has not reached the later ones when they reject.
    result.catch(() => {})
    return result
  }) as UntypedRun['tool']

  readonly drain = (): Promise<void> => this.#owner.drain()

  readonly partial: UntypedRun['partial'] = (data, metadata) => new PartialResult(data, metadata)

  readonly start = ((
    agent: Contract | string,
    action: string,
    input: object = {},
    options: ChildOptions = {},
  ) => this.#owner.start({ agent, action, input, options })) as UntypedRun['start']

  readonly call = ((...call: Parameters<UntypedRun['start']>) =>
    this.start(...call).result) as UntypedRun['call']

  readonly ask = ((text: string, schema?: z.ZodType, options: AskOptions = {}) =>
    this.#owner.ask({ text, schema, options })) as UntypedRun['ask']

  readonly step = ((...step: Parameters<Owner['step']>) =>
    this.#owner.step(...step)) as UntypedRun['step']

  readonly sleep: UntypedRun['sleep'] = (name, until) => this.#owner.sleep(name, until)

  readonly open: UntypedRun['open'] = (file) => openFile(this.#host, file)

  readonly save: UntypedRun['save'] = (...file) => saveFile(this.#host, ...file)

  #builtIn(name: Parameters<Action['builtIn']>[0], payload: JsonObject): void {
    if (!this.#owner.ended) this.#owner.send(name, this.#action.builtIn(name, payload))
  }
}

/** Providers give a count that they do not know as `undefined`, `null` or `NaN`. */
const countOf = (tokens?: number | null): number => (Number.isNaN(tokens) ? 0 : (tokens ?? 0))
