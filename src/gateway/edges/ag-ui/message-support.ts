/** Which of the things that an AG-UI client may send have a place in an action's `messages`. */
import { isObject } from '../../../protocol/json.js'
import type { JsonObject, JsonSchema } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'

export interface MessageSupport {
  system: boolean
  developer: boolean
  names: boolean
  tools: boolean
}

const USUAL: MessageSupport = { system: true, developer: true, names: true, tools: false }

const content = 'Hello'
const USER = { role: 'user', content }
const CALL = { id: 'call_1', type: 'function', function: { name: 'find', arguments: '{}' } }

const toolRound = (fields: object) => [
  USER,
  { role: 'assistant', content: '', tool_calls: [CALL] },
  { role: 'tool', content, ...fields },
  USER,
]

const known = new WeakMap<JsonObject, MessageSupport>()

export function messageSupportOf(schema: JsonSchema | undefined): MessageSupport {
  if (!isObject(schema)) return USUAL
  if (!known.has(schema)) known.set(schema, tryOut(schema))
  return known.get(schema)!
}

/** Validates a sample of each kind of message against the action's input schema. */
function tryOut(schema: JsonObject): MessageSupport {
  const validate = compileSchema(schema)
  const fits = (...messages: object[]): boolean => !validate({ messages })
  if (!fits(USER)) return USUAL
  return {
    system: fits({ role: 'system', content }, USER),
    developer: fits({ role: 'developer', content }, USER),
    names: fits({ ...USER, name: 'Ada' }),
    // A schema that accepts any message may not expect tool calls, so it must also refuse a faulty one.
    tools: fits(...toolRound({ tool_call_id: CALL.id })) && !fits(...toolRound({})),
  }
}
