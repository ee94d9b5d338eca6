/** Turns the AI SDK's ways of asking for approval into a question. */
import { z } from 'zod'
import { isObject, own } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { UntypedRun } from '../action.js'
import { AgentError } from '../agent-error.js'
import { Names } from '../durable/names.js'
import type { ExecuteOptions, Options, Tool, ToolCall } from './sdk.js'
import { stepIfDurable } from './steps.js'

export interface ApprovalOptions {
  /** Only a user with this scope, or an admin, may answer. The run's own user may not. */
  scope?: string
  /** By default it names the tool and gives its input. */
  question?: string | ((call: ToolCall) => string)
  /** With no answer by then, the call is denied. */
  timeout_ms?: number
}

/** Whether a tool may run, as version 7 of the AI SDK states it. */
interface Verdict {
  type: 'not-applicable' | 'approved' | 'denied' | 'user-approval'
  reason?: string
}

/** What version 7 gives to a `toolApproval` function. */
interface Request {
  toolCall: ToolCall
  runtimeContext?: unknown
}

type Rule = (...args: unknown[]) => unknown

export class Approvals {
  readonly #run: UntypedRun
  readonly #asking: ApprovalOptions
  readonly #toolApproval?: Rule | JsonObject
  readonly #requests = new Map<string, Request>()
  readonly #names = new Names()

  constructor(run: UntypedRun, { approval = {}, toolApproval }: Options) {
    this.#run = run
    this.#asking = approval as ApprovalOptions
    this.#toolApproval = toolApproval as Rule | JsonObject | undefined
  }

  /**
   * Options for `streamText`, which ends its loop at a call that needs approval. So its
   * `toolApproval` only notes each request, and `refusalOf` applies the user's rule later.
   */
  get options(): JsonObject {
    const note = (request: Request) => void this.#requests.set(request.toolCall.toolCallId, request)
    return this.#toolApproval ? { toolApproval: note } : {}
  }

  /** Asks if it must, and gives the reason if the tool may not run. */
  async refusalOf(call: ToolCall, tool: Tool, options: ExecuteOptions): Promise<Error | undefined> {
    try {
      const name = this.#names.ofApproval(call.toolCallId, call.toolName, call.input)
      const { type, reason } = await this.#verdict(name, call, tool, options)
      if (type === 'not-applicable' || type === 'approved') return undefined
      if (type !== 'user-approval') return denial(reason)
      const { scope, timeout_ms, question = defaultQuestion(call, reason) } = this.#asking
      const text = typeof question === 'function' ? question(call) : question
      const yes = await this.#run.ask(text, z.boolean(), { scope, timeout_ms, id: name })
      return yes ? undefined : denial()
    } catch (error) {
      const isLate = error instanceof AgentError && error.code === 'timeout'
      if (isLate) return denial('Nobody answered in time.')
      return error instanceof Error ? error : new Error(String(error))
    }
  }

  /** A function's verdict is a step. Run again in a replay, it might approve a call whose question is still open. */
  async #verdict(name: string, call: ToolCall, tool: Tool, options: ExecuteOptions) {
    const { messages, toolCallId, context: toolContext } = options
    const request = this.#requests.get(toolCallId) ?? { toolCall: call, messages }
    const judge = (rule: unknown, ...args: unknown[]): Verdict | Promise<Verdict> =>
      typeof rule === 'function'
        ? stepIfDurable(this.#run, name, async () => toVerdict(await (rule as Rule)(...args)))
        : toVerdict(rule)

    if (typeof this.#toolApproval === 'function') return judge(this.#toolApproval, request)
    const rule = own(this.#toolApproval, call.toolName)
    if (rule !== undefined && rule !== null) {
      const { runtimeContext } = request as Request
      return judge(rule, call.input, { toolCallId, messages, toolContext, runtimeContext })
    }
    const { needsApproval } = tool
    if (typeof needsApproval !== 'function') return judge(askIf(needsApproval))
    return judge(async () => askIf(await needsApproval(call.input, options)))
  }
}

const askIf = (needed: unknown) => (needed ? 'user-approval' : undefined)

const toVerdict = (status: unknown): Verdict =>
  (isObject(status) ? status : { type: status ?? 'not-applicable' }) as unknown as Verdict

const defaultQuestion = ({ toolName, input }: ToolCall, reason = ''): string =>
  `Run the tool "${toolName}" with ${JSON.stringify(input)}? ${reason}`.trim()

const denial = (reason = ''): AgentError =>
  new AgentError(`Approval was denied, so the tool did not run. ${reason}`.trim(), {
    code: 'forbidden',
  })
