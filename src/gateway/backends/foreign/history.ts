/** A conversation's history, for a service that cannot take all of the chat completions form. */
import { isObject } from '../../../protocol/json.js'
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import { contentText } from './contracts.js'

/** Both keys are asked for, since a caller may have a `branch_id` of its own. */
export const isTurn = ({ context }: AgentRequestPayload): boolean =>
  typeof context.branch_id === 'string' && typeof context.omitted_turns === 'number'

/** Makes each tool call, with its result, a note in the assistant's text. */
export function toolsAsText(messages: readonly JsonObject[]): JsonObject[] {
  let calls = new Map<unknown, unknown>()
  return messages.flatMap<JsonObject>(({ tool_calls, tool_call_id, ...message }) => {
    if (message.role === 'tool') {
      return { role: 'assistant', content: noteOf(calls.get(tool_call_id), message.content) }
    }
    if (!Array.isArray(tool_calls)) return message
    calls = new Map(tool_calls.filter(isObject).map((call) => [call.id, call.function]))
    return contentText(message.content) ? message : []
  })
}

function noteOf(call: unknown, result: unknown): string {
  const what = isObject(call) ? `${String(call.name)}(${String(call.arguments)})` : 'A tool'
  const text = contentText(result)
  // A call whose output was not recorded has `null` for it.
  return text === 'null' ? `[${what} was called]` : `[${what} returned: ${text}]`
}
