/** The messages of a request, in a form that even a strict chat template takes. */
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import { isTurn, toolsAsText } from '../foreign/history.js'

/** A server that is offered no tools may refuse tool messages, or drop them. */
export function messagesOf(request: AgentRequestPayload, offersTools: boolean): JsonObject[] {
  const messages = request.input.messages as JsonObject[]
  if (!isTurn(request)) return messages
  return alternating(offersTools ? messages : toolsAsText(messages))
}

/** Joins neighbours of one role, such as a turn leaves that was stopped before its reply began. */
function alternating(messages: readonly JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = []
  for (const message of messages) {
    const last = joined.at(-1)
    if (last && last.role === message.role && last.role !== 'tool') {
      joined[joined.length - 1] = { ...message, content: join(last.content, message.content) }
    } else joined.push(message)
  }
  return joined
}

function join(first: unknown, second: unknown): unknown {
  if (typeof first === 'string' && typeof second === 'string') return `${first}\n\n${second}`
  return [first, second].flatMap((content): unknown =>
    typeof content === 'string' ? { type: 'text', text: content } : (content ?? []),
  )
}
