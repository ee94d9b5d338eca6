/** Decides whether a request may be a turn of a conversation. */
import type { CompiledAction } from '../../../protocol/compiled-contract.js'
import { refusal } from '../../../protocol/failures.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { RequestPayload } from '../../../protocol/messages.js'
import type { Caller } from '../caller.js'
import { badInput, badPayload } from './bad-fields.js'

const COMPOSING = ['$ref', 'allOf', 'anyOf', 'oneOf', 'if']

/** Throws a refusal if the request cannot be a turn, or is none and has a turn's settings. */
export function checkTurn(
  caller: Caller,
  { action, input, meta = {} }: RequestPayload,
  declared: CompiledAction | undefined,
): void {
  if (meta.conversation_id === undefined) {
    const stray = (['follows', 'on_busy'] as const).find((field) => meta[field] !== undefined)
    if (stray) throw badPayload(`/meta/${stray}`, 'is for a turn. Add meta.conversation_id')
    return
  }
  if (caller.parent) {
    const message = `An agent may not take a turn in its user's conversations. Leave out conversation_id, and send the messages that "${action}" needs.`
    throw refusal('forbidden', message)
  }
  if (!mayTakeMessages(declared?.declared.input)) {
    const message = `is not in the input of "${action}", so that action cannot hold a conversation. Declare it with chatAction(), or leave out conversation_id`
    throw badInput('/messages', message)
  }
  const messages = input?.messages
  if (!Array.isArray(messages) || messages.length === 0)
    throw badInput('/messages', "must list the user's new messages, since this is a conversation")
  const at = messages.findIndex((message) => !isObject(message) || message.role !== 'user')
  if (at < 0) return
  const { role } = Object(messages[at]) as { role?: unknown }
  const not = typeof role === 'string' ? `, not "${clip(role)}"` : ''
  const message = `must be "user"${not}. The gateway keeps the rest of a conversation, so send only the user's new messages`
  throw badInput(`/messages/${at}/role`, message)
}

/** False only for a schema that lists its fields, without this one. */
function mayTakeMessages(schema: unknown): boolean {
  if (!isObject(schema) || COMPOSING.some((keyword) => keyword in schema)) return true
  const fields = Object.keys(isObject(schema.properties) ? schema.properties : {})
  return fields.length > 0 ? fields.includes('messages') : schema.additionalProperties !== false
}
