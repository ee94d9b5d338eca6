/** The messages that go to the agent. */
import { randomUUID } from 'node:crypto'
import { Message, type Part } from '@a2a-js/sdk'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { badInput, CHAT, contentText } from '../foreign/contracts.js'

const fromUser = (parts: JsonObject[], fields: JsonObject): Message =>
  Message.fromJSON({ messageId: randomUUID(), role: 'ROLE_USER', parts, ...fields })

export function openingOf(action: string, input: JsonObject, skill?: string): Message {
  const { text, data, context_id: contextId } = input
  if (action === CHAT) return fromUser(chatParts(input), { contextId })
  const parts = [...(text ? [{ text }] : []), ...(data === undefined ? [] : [{ data }])]
  return fromUser(parts, { contextId, metadata: skill === undefined ? undefined : { skill } })
}

export function answerOf(value: unknown, taskId: string, contextId: string): Message {
  // A data part cannot hold null.
  const isText = typeof value === 'string' || value === null
  return fromUser([isText ? { text: value ?? '' } : { data: value }], { taskId, contextId })
}

export const textOf = (parts: Part[] = [], separator = '\n'): string =>
  parts.flatMap(({ content }) => (content?.$case === 'text' ? [content.value] : [])).join(separator)

/** A2A takes one message, so those before it go as a transcript, unless the agent has them. */
function chatParts({ messages, context_id }: JsonObject): JsonObject[] {
  const said = Array.isArray(messages) ? messages.filter(isObject) : []
  const last = said.findLastIndex(({ role }) => role === 'user')
  const content = said[last]?.content
  const text = contentText(content)
  const parts = [...(text.trim() ? [{ text }] : []), ...imagesIn(content)]
  if (parts.length === 0) {
    throw badInput('messages', 'must hold a message from the user, with text or an image')
  }
  if (context_id || last === 0) return parts
  const earlier = said
    .slice(0, last)
    .map(({ role, content }) => JSON.stringify({ role, content: contentText(content) }))
  const lines = ['The conversation so far:', ...earlier, '', "The user's new message:", '']
  return [{ text: lines.join('\n') }, ...parts]
}

/** Only inline images: given an address, the agent would fetch whatever a caller named. */
function imagesIn(content: unknown): JsonObject[] {
  return (Array.isArray(content) ? content.filter(isObject) : []).flatMap(({ image_url }) => {
    const url = isObject(image_url) && typeof image_url.url === 'string' ? image_url.url : ''
    const head = /^data:(image\/[\w.+-]+);base64,/.exec(url)
    return head ? [{ raw: url.slice(head[0].length), mediaType: head[1] }] : []
  })
}
