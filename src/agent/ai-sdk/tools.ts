/** Puts the model's tool calls through `run.tool`. */
import { messageOf } from '../../protocol/failures.js'
import { clip } from '../../protocol/json.js'
import type { UntypedRun } from '../action.js'
import { AgentError } from '../agent-error.js'
import { digest } from '../durable/digest.js'
import type { Approvals } from './approvals.js'
import type { ExecuteOptions, Step, Tool, ToolCall } from './sdk.js'

const MAX_ID_LENGTH = 256

export function wrapTools(
  run: UntypedRun,
  tools: Record<string, Tool>,
  approvals: Approvals,
): Record<string, Tool> {
  const wrap = (toolName: string, tool: Tool): Tool => ({
    ...tool,
    needsApproval: undefined,
    async execute(input: unknown, options: ExecuteOptions) {
      const call = { toolCallId: options.toolCallId, toolName, input }
      const refusal = await approvals.refusalOf(call, tool, options)
      return show(run, call, () =>
        refusal ? Promise.reject(refusal) : finalOutput(tool.execute!(input, options)),
      )
    },
  })
  return Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, tool.execute ? wrap(name, tool) : tool]),
  )
}

/** The AI SDK itself answers a call with an unknown name or a bad input. Readers see that too. */
export async function showInvalidCalls(run: UntypedRun, step?: Step): Promise<void> {
  for (const call of step?.toolCalls ?? []) {
    if (!call.invalid || call.providerExecuted) continue
    const refusal = new AgentError(messageOf(call.error), { code: 'invalid_payload' })
    await show(run, call, () => Promise.reject(refusal)).catch(() => {})
  }
}

function show(run: UntypedRun, call: ToolCall, body: () => Promise<unknown>): Promise<unknown> {
  const { toolCallId, toolName, input } = call
  const id = toolCallId.length > MAX_ID_LENGTH ? digest([toolCallId]) : toolCallId
  return run.tool(clip(toolName) || 'unnamed', input, body, { id })
}

/** A tool may yield outputs as it works, of which the last is its result. */
async function finalOutput(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (const output of result as AsyncIterable<unknown>) last = output
  return last
}
