import { isObject } from '../../../protocol/json.js'
import type { ActionContract, AgentContract, JsonObject } from '../../../protocol/messages.js'
import { actionOf, badInput, CHAT, contentText, object, string } from '../foreign/contracts.js'
import { imagesIn, type Attachment } from './images.js'

const chat: ActionContract = {
  description: 'Runs one turn of the agent. Runs with the same session_id share a conversation.',
  // A turn may call its model and tools many times, and OpenClaw retries a failing model itself.
  timeout_ms: 600_000,
  input: {
    ...object({
      message: { ...string, pattern: '\\S' },
      messages: {
        description:
          'In place of message. Outside a conversation, only the last from the user is sent.',
        type: 'array',
        minItems: 1,
        items: object({ role: string }, 'role'),
      },
    }),
    if: { required: ['messages'] },
    else: { required: ['message'] },
  },
  output: object(
    { text: string, finish_reason: string, usage: { type: ['object', 'null'] } },
    'text',
  ),
  events: {
    tool_call: object({ id: string, name: string, args: {} }, 'id', 'name'),
    tool_result: object({ id: string, name: string, is_error: { type: 'boolean' } }, 'id', 'name'),
  },
}

export function contractFor(tools: string[]): AgentContract {
  const actions: Record<string, ActionContract> = { [CHAT]: chat }
  for (const tool of tools) {
    actions[actionOf(tool)] = {
      description: `Calls OpenClaw's ${tool} tool. The input is its arguments.`,
      timeout_ms: 120_000,
      input: { type: 'object' },
      output: object({ text: string, content: { type: 'array' }, details: {} }, 'text'),
    }
  }
  return { agent_id: 'openclaw', version: '1.0.0', description: 'An OpenClaw agent.', actions }
}

export interface Said {
  message: string
  attachments: Attachment[]
}

export function messageIn({ message, messages }: JsonObject): Said {
  if (message !== undefined) return saidIn([{ content: message }])
  const all = Array.isArray(messages) ? messages.filter(isObject) : []
  return saidIn(all.filter(({ role }) => role === 'user').slice(-1))
}

/** OpenClaw needs some text, also beside an image. */
export function saidIn(messages: readonly JsonObject[]): Said {
  const text = messages.map(({ content }) => contentText(content)).join('\n\n')
  const attachments = imagesIn(messages)
  if (text.trim()) return { message: text, attachments }
  if (attachments.length > 0) return { message: '[An image]', attachments }
  throw badInput('messages', 'must hold a message from the user, with text')
}
