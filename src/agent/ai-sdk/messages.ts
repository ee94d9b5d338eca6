/** Messages in the chat completions form, as the AI SDK takes them. */
import type { ModelMessage, ToolResultPart, UserContent } from 'ai'
import type { ChatMessage } from '../../protocol/chat-action.js'
import { clip, isObject } from '../../protocol/json.js'
import type { UntypedRun } from '../action.js'
import { AgentError, misuse } from '../agent-error.js'
import { readFiles, type FileParts } from './files.js'

type UserPart = Exclude<Extract<ChatMessage, { role: 'user' }>['content'], string>[number]

const refusal = (message: string) => new AgentError(message, { code: 'invalid_payload' })

export async function toModelMessages(input: unknown, run: UntypedRun): Promise<ModelMessage[]> {
  const messages = isObject(input) ? input.messages : undefined
  if (!Array.isArray(messages)) {
    throw misuse('chatHandler found no messages in the input. Use chatAction(), or give a prompt.')
  }
  const files = await readFiles(messages as ChatMessage[], run)
  const toolNames = new Map<string, string>()
  return (messages as ChatMessage[]).map((message, at): ModelMessage => {
    if (message.role === 'tool') {
      const { tool_call_id: toolCallId, content } = message
      const toolName = toolNames.get(toolCallId)
      if (toolName === undefined) {
        throw refusal(`input/messages/${at} is the result of no earlier tool call.`)
      }
      const output = toOutput(content)
      return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] }
    }
    if (message.role === 'assistant') {
      const text = message.content ? [{ type: 'text' as const, text: message.content }] : []
      const calls = (message.tool_calls ?? []).map(({ id, function: call }) => {
        toolNames.set(id, call.name)
        const input = toInput(call.arguments)
        return { type: 'tool-call' as const, toolCallId: id, toolName: call.name, input }
      })
      return { role: 'assistant', content: [...text, ...calls] }
    }
    const { role, content } = message
    if (!Array.isArray(content)) return { role, content }
    return { role, content: content.map((part) => toUserPart(part, files)) }
  })
}

function toUserPart(part: UserPart, files: FileParts): Exclude<UserContent, string>[number] {
  if (part.type === 'text') return { type: 'text', text: part.text }
  if (part.type === 'file') return files.get(part.file)!
  // Given an address, the AI SDK would fetch whatever a caller named.
  const url = part.image_url?.url
  const [head, mediaType] = /^data:(image\/[^;,]+)[^,]*;base64,/.exec(url) ?? []
  if (head && mediaType) {
    return { type: 'file', mediaType, data: url.slice(head.length) }
  }
  throw refusal(
    `A message has a part of the type "${clip(String(part.type), 40)}" that the model cannot be sent. Send text, a file, or an image as a base64 data URL.`,
  )
}

/** Providers take only an object, even where the model wrote something else. */
function toInput(json: string): unknown {
  try {
    const input: unknown = JSON.parse(json)
    return isObject(input) ? input : {}
  } catch {
    return {}
  }
}

const toOutput = (value: string): ToolResultPart['output'] => ({
  type: value.startsWith('Error: ') ? 'error-text' : 'text',
  value,
})
