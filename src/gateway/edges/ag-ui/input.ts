/** Turns AG-UI's run input into a request whose input is that of `chat`. */
import type { ContentPart, Message, RunAgentInput } from '@ag-ui/core'
import { check } from '../../../protocol/issues.js'
import { clip, isObject, pointer } from '../../../protocol/json.js'
import type { Detail, JsonObject } from '../../../protocol/messages.js'
import { malformed, refuseNonJson } from '../caller-message.js'
import { inputSchema, isInputField } from './input-schema.js'
import { belongsTo } from './transcript.js'

/** Notes something that was sent, and that the agent will not get. */
export type OnOmitted = (detail: Detail) => void

interface ChatMessage {
  role: string
  content: string | JsonObject[]
  name?: string
}

export function readInput(body: unknown, omit: OnOmitted): RunAgentInput {
  refuseNonJson('input', body)
  const checked = check(inputSchema, body)
  if (checked.details) throw malformed('input', checked.details)
  const input = body as RunAgentInput
  for (const key of Object.keys(input).filter((key) => !isInputField(key))) {
    omit({ path: pointer([clip(key)]), message: 'is not a field of AG-UI 1.0' })
  }
  // These are passed on as they were sent. The checked copy lacks the fields that AG-UI lets pass.
  const { messages, tools = [] } = input
  return { ...(checked.value as RunAgentInput), messages, tools }
}

/** The `input` and `context` of the run `id`. */
export function toRequest(input: RunAgentInput, id: string, omit: OnOmitted): JsonObject {
  const messages = input.messages.flatMap((message, index) =>
    // A client that repeats a runId may already hold some of that run's reply.
    belongsTo(id, message) ? [] : toChat(message, `/messages/${index}`, omit),
  )
  const facts = input.context.map(({ description, value }) => `${description}:\n${value}`)
  if (facts.length > 0) {
    // Some models take only one system message.
    const own = messages[0]?.role === 'system' ? [messages.shift()!.content as string] : []
    messages.unshift({ role: 'system', content: [...own, ...facts].join('\n\n') })
  }
  const { state, tools, forwardedProps } = input as Record<keyof RunAgentInput, unknown>
  const extras = Object.entries({ state, tools, forwardedProps }).filter(([, one]) => !isEmpty(one))
  const ag_ui = extras.length > 0 ? Object.fromEntries(extras) : undefined
  return { input: { messages }, context: { session_id: input.threadId, ...(ag_ui && { ag_ui }) } }
}

const isEmpty = (value: unknown): boolean =>
  isObject(value) || Array.isArray(value) ? Object.keys(value).length === 0 : value === undefined

function toChat(message: Message, path: string, omit: OnOmitted): ChatMessage[] {
  if (message.role === 'reasoning' || message.role === 'activity') return []
  if (message.role === 'tool') {
    omit({ path, message: 'is a tool result, which agents do not take' })
    return []
  }
  if (message.role === 'assistant') {
    if (message.toolCalls?.length) {
      omit({ path: `${path}/toolCalls`, message: 'are tool calls, which agents do not take' })
    }
    if (!message.content) return []
  }
  const { role, name, content: given = '' } = message
  const content =
    typeof given === 'string'
      ? given
      : given.map((part, index) => toPart(part, `${path}/content/${index}`, omit))
  return [{ role, content, ...(name !== undefined && { name }) }]
}

function toPart(part: ContentPart, path: string, omit: OnOmitted): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text }
  const { source } = part
  const url =
    source.type === 'data' ? `data:${source.mimeType};base64,${source.value}` : source.value
  if (part.type === 'image' && source.type !== 'file' && url.startsWith('data:image/')) {
    return { type: 'image_url', image_url: { url } }
  }
  // AG-UI forbids failing the run for it. The note keeps a model from answering as if it had seen it.
  omit({ path, message: 'is an attachment other than an inline image' })
  return { type: 'text', text: `[An attachment (${part.type}) could not be passed on.]` }
}
