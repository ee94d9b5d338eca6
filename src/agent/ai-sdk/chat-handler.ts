/** A handler that leaves the loop to `streamText`, and stands between it and its model and tools. */
import { streamText, type ModelMessage, type OutputInterface, type ToolSet } from 'ai'
import type { ChatMessage } from '../../protocol/chat-action.js'
import type { UntypedRun } from '../action.js'
import type { Run } from '../run.js'
import { Approvals, type ApprovalOptions } from './approvals.js'
import { abortedFailure, loopFailure } from './failures.js'
import { toModelMessages } from './messages.js'
import { ModelCalls } from './model-calls.js'
import type { Options, PrepareStep } from './sdk.js'
import { showInvalidCalls, wrapTools } from './tools.js'

type StreamTextOptions<Tools extends ToolSet> = Parameters<typeof streamText<Tools>>[0]

/** The options of `streamText`, in whichever version of the AI SDK is installed. */
export type ChatHandlerOptions<Tools extends ToolSet = ToolSet, Output = { text: string }> = Omit<
  StreamTextOptions<NoInfer<Tools>>,
  'tools' | 'output' | 'experimental_output' | 'messages' | 'prompt' | 'streamRetries'
> & {
  tools?: Tools
  /** Makes the result the action's output, in place of `{ text }`. An object streams as a draft. */
  output?: OutputInterface<Output>
  /** In place of the input's `messages`. */
  messages?: ModelMessage[]
  /** In place of the input's `messages`. */
  prompt?: string | ModelMessage[]
  /** Who is asked about a tool that needs approval, and how. By default, the run's own user. */
  approval?: ApprovalOptions
}

/**
 * Answers a `chatAction` with the AI SDK, version 6 or 7. History, text, reasoning, tool calls, usage
 * and Stop are wired, and a tool that needs approval becomes a question. In a durable action each
 * call of the model or a tool is a step, while the options' own functions run again in a replay.
 */
export function chatHandler<
  Tools extends ToolSet = ToolSet,
  Output = { text: string },
  Input = { messages: ChatMessage[] },
  ActionRun = Run,
>(
  options:
    | ChatHandlerOptions<Tools, Output>
    | ((
        input: Input,
        run: ActionRun,
      ) => ChatHandlerOptions<Tools, Output> | PromiseLike<ChatHandlerOptions<Tools, Output>>),
): (input: Input, run: ActionRun) => Promise<NoInfer<Output>> {
  if (typeof options !== 'function') checkOptions(options)
  return async (input, run) => {
    const given = typeof options === 'function' ? await options(input, run) : options
    return (await reply(checkOptions(given), input, run as UntypedRun)) as Output
  }
}

function checkOptions(options: unknown): Options {
  if ((options as Partial<Options> | undefined)?.model) return options as Options
  throw new TypeError('chatHandler needs a model. Give it the options of streamText.')
}

async function reply(options: Options, input: unknown, run: UntypedRun): Promise<unknown> {
  const { approval, experimental_output, output = experimental_output, ...rest } = options
  const models = new ModelCalls(run, { ...options, output })
  const approvals = new Approvals(run, options)
  const hasPrompt = options.prompt !== undefined || options.messages !== undefined

  const prepareStep: PrepareStep = async (step) => {
    await showInvalidCalls(run, step.steps.at(-1))
    const prepared = await options.prepareStep?.(step)
    return { ...prepared, model: models.wrap(prepared?.model ?? step.model) }
  }
  const wired: Options = {
    ...rest,
    ...(!hasPrompt && { messages: await toModelMessages(input, run) }),
    ...approvals.options,
    output,
    tools: options.tools && wrapTools(run, options.tools, approvals),
    prepareStep,
    abortSignal: AbortSignal.any([run.signal, options.abortSignal ?? []].flat()),
    onError: ({ error }) => options.onError?.({ error: models.providerError ?? error }),
    // Retries and transforms belong inside a model call's step, so `ModelCalls` does them.
    maxRetries: 0,
    experimental_transform: undefined,
    // With these retries, readers would see a broken reply's text and then all of the new one.
    streamRetries: undefined,
  }

  try {
    const result = streamText(wired as never)
    let failed: { error: unknown } | undefined
    for await (const part of result.fullStream) {
      if (part.type === 'error') failed ??= part
      if (part.type === 'abort') failed ??= { error: abortedFailure() }
    }
    if (failed) throw failed.error
    await showInvalidCalls(run, (await result.steps).at(-1))
    return output ? await result.output : { text: await result.text }
  } catch (error) {
    run.signal.throwIfAborted()
    throw loopFailure(error)
  }
}
