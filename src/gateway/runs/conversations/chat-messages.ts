/** A reply in the chat completions form, which is what models and their providers take. */
import type { ChatMessage } from '../../../protocol/chat-action.js'
import type { Part, ToolPart } from '../../../protocol/messages.js'

const textOf = (parts: readonly Part[]): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('')

/** Providers refuse an empty message, so a reply with no text gives none. */
export function withoutTools(parts: readonly Part[]): ChatMessage[] {
  const content = textOf(parts)
  return content.trim() ? [{ role: 'assistant', content }] : []
}

/** Each stretch of tool calls is one message with the text before it, followed by all their results. */
export function withTools(parts: readonly Part[]): ChatMessage[] {
  const rounds: { said: Part[]; calls: Map<string, ToolPart> }[] = []
  for (const part of parts) {
    if (part.type === 'reasoning') continue
    const calls = rounds.at(-1)?.calls
    const isNew = !calls || (part.type === 'tool' ? calls.has(part.id) : calls.size > 0)
    if (isNew) rounds.push({ said: [], calls: new Map() })
    if (part.type === 'tool') rounds.at(-1)!.calls.set(part.id, part)
    else rounds.at(-1)!.said.push(part)
  }
  return rounds.flatMap(({ said, calls }) =>
    calls.size > 0 ? toolRound(textOf(said), [...calls.values()]) : withoutTools(said),
  )
}

const toolRound = (text: string, calls: readonly ToolPart[]): ChatMessage[] => [
  {
    role: 'assistant',
    content: text.trim() ? text : '',
    tool_calls: calls.map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input ?? {}) },
    })),
  },
  ...calls.map((call) => ({
    role: 'tool' as const,
    tool_call_id: call.id,
    content: toolResult(call),
  })),
]

/** What a model is told of a call that has ended. */
export function toolResult(call: Pick<ToolPart, 'status' | 'output' | 'error'>): string {
  const { status, output = null, error = 'The tool failed.' } = call
  if (status !== 'completed') return `Error: ${error}`
  return typeof output === 'string' ? output : JSON.stringify(output)
}
