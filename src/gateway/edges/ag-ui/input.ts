/** Turns AG-UI's run input into a request whose input is that of `chat`. */
import type { ContentPart, Message, RunAgentInput, ToolCall, ToolMessage } from '@ag-ui/core'
import { check } from '../../../protocol/issues.js'
import { clip, isObject, pointer } from '../../../protocol/json.js'
import type { Detail, JsonObject } from '../../../protocol/messages.js'
import { STOPPED } from '../../../protocol/parts.js'
import { toolResult } from '../../runs/conversations/chat-messages.js'
import { malformed, refuseNonJson } from '../caller-message.js'
import { inputSchema, isInputField } from './input-schema.js'
import type { MessageSupport } from './message-support.js'
import { belongsTo } from './transcript.js'

/** Notes something that was sent, and that the agent will not get. */
export type OnOmitted = (detail: Detail) => void

interface ChatMessage {
  role: string
  content: string | JsonObject[]
  name?: string
  tool_calls?: JsonObject[]
  tool_call_id?: string
}

const NOT_TAKEN = 'which this action does not take'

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
export function toRequest(
  input: RunAgentInput,
  id: string,
  takes: MessageSupport,
  omit: OnOmitted,
): JsonObject {
  const messages = toChatMessages(input.messages, id, takes, omit)
  const facts = input.context.map(({ description, value }) => `${description}:\n${value}`)
  if (facts.length > 0 && takes.system) {
    // Some models take only one system message.
    const own = messages[0]?.role === 'system' ? [messages.shift()!.content as string] : []
    messages.unshift({ role: 'system', content: [...own, ...facts].join('\n\n') })
  }
  const { state, tools, forwardedProps } = input as Record<keyof RunAgentInput, unknown>
  const context = takes.system ? undefined : input.context
  const extras = Object.entries({ state, tools, forwardedProps, context }).filter(
    ([, one]) => !isEmpty(one),
  )
  const ag_ui = extras.length > 0 ? Object.fromEntries(extras) : undefined
  return { input: { messages }, context: { session_id: input.threadId, ...(ag_ui && { ag_ui }) } }
}

const isEmpty = (value: unknown): boolean =>
  isObject(value) || Array.isArray(value) ? Object.keys(value).length === 0 : value === undefined

function toChatMessages(
  thread: readonly Message[],
  run: string,
  takes: MessageSupport,
  omit: OnOmitted,
): ChatMessage[] {
  /** Providers want a result straight after each call, so one stands there until the real one comes. */
  const awaited = new Map<string, ChatMessage>()
  function awaitResult({ id }: ToolCall): ChatMessage {
    const content = toolResult({ status: 'failed', error: STOPPED })
    awaited.set(id, { role: 'tool', tool_call_id: id, content })
    return awaited.get(id)!
  }

  function fillIn(message: ToolMessage, path: string): void {
    const result = awaited.get(message.toolCallId)
    awaited.delete(message.toolCallId)
    if (result) result.content = resultOf(message, path, omit)
    else omit({ path, message: `is a tool result, ${takes.tools ? 'but of no call' : NOT_TAKEN}` })
  }

  function toChat(message: Message, path: string): ChatMessage[] {
    const { role } = message
    if (role === 'reasoning' || role === 'activity') return []
    if (role === 'tool') {
      fillIn(message, path)
      return []
    }
    if ((role === 'system' || role === 'developer') && !takes[role]) {
      omit({ path, message: `is a ${role} message, ${NOT_TAKEN}` })
      return []
    }
    const { name, content: given = '' } = message
    const content = typeof given === 'string' ? given : toParts(given, path, omit)
    const said = { role, content, ...(name !== undefined && takes.names && { name }) }
    if (role !== 'assistant') return [said]
    const { toolCalls: calls = [] } = message
    if (calls.length > 0 && takes.tools)
      return [{ ...said, tool_calls: calls.map(toCall) }, ...calls.map(awaitResult)]
    if (calls.length > 0)
      omit({ path: `${path}/toolCalls`, message: `are tool calls, ${NOT_TAKEN}` })
    return content ? [said] : []
  }

  // A client that repeats a runId may already hold some of that run's reply.
  return thread.flatMap((one, index) =>
    belongsTo(run, one) ? [] : toChat(one, `/messages/${index}`),
  )
}

const toCall = ({ id, function: called }: ToolCall): JsonObject => ({
  id,
  type: 'function',
  function: { name: called.name, arguments: called.arguments || '{}' },
})

/** The chat completions form has only text for a result. */
function resultOf({ content, error }: ToolMessage, path: string, omit: OnOmitted): string {
  if (error) return toolResult({ status: 'failed', error })
  if (typeof content === 'string') return content
  const texts = content.map((part, index) =>
    part.type === 'text' ? part.text : leaveOut(part, `${path}/content/${index}`, omit),
  )
  return texts.join('\n')
}

const toParts = (parts: readonly ContentPart[], path: string, omit: OnOmitted): JsonObject[] =>
  parts.map((part, index) => toPart(part, `${path}/content/${index}`, omit))

function toPart(part: ContentPart, path: string, omit: OnOmitted): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text }
  const { source } = part
  const url =
    source.type === 'data' ? `data:${source.mimeType};base64,${source.value}` : source.value
  if (part.type === 'image' && source.type !== 'file' && url.startsWith('data:image/')) {
    return { type: 'image_url', image_url: { url } }
  }
  return { type: 'text', text: leaveOut(part, path, omit) }
}

/** AG-UI forbids failing the run for it. The note keeps a model from answering as if it had seen it. */
function leaveOut({ type }: ContentPart, path: string, omit: OnOmitted): string {
  omit({ path, message: "is an attachment other than a user's inline image" })
  return `[An attachment (${type}) could not be passed on.]`
}
