/** From an A2A message to a request or an answer. */
import type { Message } from '@a2a-js/sdk'
import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors'
import { refusal } from '../../../protocol/failures.js'
import { isObject, own } from '../../../protocol/json.js'
import type {
  AgentContract,
  AnswerPayload,
  JsonObject,
  JsonSchema,
} from '../../../protocol/messages.js'
import { parseJson } from '../../../protocol/parse-json.js'
import { compileSchema } from '../../../protocol/validator.js'
import { checkedAnswer } from '../dialect.js'
import type { Call } from '../http/call.js'
import { runIdOf } from '../run-ids.js'
import { findContract, requireContract } from './card.js'
import type { TaskReading } from './task.js'

export async function requestOf(
  call: Call,
  message: Message,
  metadata: JsonObject,
): Promise<JsonObject> {
  const { caller } = call
  const { agent_id } = call.params
  const { messageId, contextId } = message
  const content = contentOf(message)
  const action = metadata.skill ?? defaultAction(requireContract(call))
  const declared = typeof action === 'string' && own(findContract(call)?.actions ?? {}, action)
  const input =
    'data' in content ? content.data : inputOf(content.text, declared ? declared.input : true)

  const paperclip_id = await runIdOf(call, 'a2a', agent_id!, contextId, messageId)
  // A message with no context opens one. An agent's call stays in its parent's session.
  const session_id = contextId || (caller.parent ? undefined : paperclip_id)
  const context = { session_id, a2a_message_id: messageId }
  return { agent_id, action, input, context, paperclip_id }
}

export function answerOf(
  call: Call,
  message: Message,
  { id, question, answered }: TaskReading,
  question_id: unknown,
): AnswerPayload {
  const content = contentOf(message)
  const asked = [question, answered].find((one) => one?.question_id === question_id)
  const value = 'data' in content ? content.data : valueOf(content.text, asked?.schema)
  return checkedAnswer(call, { paperclip_id: id, question_id, value })
}

function contentOf({ parts }: Message): { data: unknown } | { text: string } {
  const data: unknown[] = []
  const texts: string[] = []
  for (const { content } of parts) {
    if (content?.$case === 'data') data.push(content.value)
    else if (content?.$case === 'text') texts.push(content.value)
    else throw new ContentTypeNotSupportedError('Only text and data parts are taken, not files.')
  }
  if (data.length > 1) {
    throw refusal('invalid_request', 'A message may have only one data part. Merge them.')
  }
  return data.length === 1 ? { data: data[0] } : { text: texts.join('\n') }
}

function defaultAction({ agent_id, actions }: AgentContract): string {
  const names = Object.keys(actions)
  if (names.length === 1) return names[0]!
  if (names.includes('chat')) return 'chat'
  const message = `Set the message's metadata.skill to one of the skills of "${agent_id}": ${names.join(', ')}.`
  throw refusal('invalid_request', message)
}

function inputOf(text: string, schema: JsonSchema | undefined): JsonObject {
  const { properties, required } = isObject(schema) ? schema : ({} as JsonObject)
  const fields = isObject(properties) ? properties : {}
  if (own(fields, 'messages')) return { messages: [{ role: 'user', content: text }] }
  const strings = (Array.isArray(required) ? (required as string[]) : []).filter((name) => {
    const field = own(fields, name)
    return isObject(field) && field.type === 'string'
  })
  return { [strings.length === 1 ? strings[0]! : 'text']: text }
}

/** Many clients can send only text, so text that is no answer as it stands is read as JSON. */
function valueOf(text: string, schema: JsonSchema | undefined): unknown {
  if (!compileSchema(schema)(text)) return text
  try {
    return parseJson(text)
  } catch {
    return text
  }
}
