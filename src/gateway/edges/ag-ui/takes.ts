/** Which of the things that an AG-UI client may send have a place in an action's `messages`. */
import { isObject } from '../../../protocol/json.js'
import type { JsonObject, JsonSchema } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'

export interface Takes {
  system: boolean
  developer: boolean
  names: boolean
  tools: boolean
}

const USUAL: Takes = { system: true, developer: true, names: true, tools: false }

const content = 'Hello'
const USER = { role: 'user', content }
const CALL = { id: 'call_1', type: 'function', function: { name: 'find', arguments: '{}' } }

const toolRound = (fields: object) => [
  USER,
  { role: 'assistant', content: '', tool_calls: [CALL] },
  { role: 'tool', content, ...fields },
  USER,
]

const known = new WeakMap<JsonObject, Takes>()

export function takenBy(schema: JsonSchema | undefined): Takes {
  if (!isObject(schema)) return USUAL
  if (!known.has(schema)) known.set(schema, tryOut(schema))
  return known.get(schema)!
}

function tryOut(schema: JsonObject): Takes {
  const validate = compileSchema(schema)
  const fits = (...messages: object[]): boolean => !validate({ messages })
  if (!fits(USER)) return USUAL
  return {
    system: fits({ role: 'system', content }, USER),
    developer: fits({ role: 'developer', content }, USER),
    names: fits({ ...USER, name: 'Ada' }),
    // An agent whose contract merely lets them pass may not expect them.
    tools: fits(...toolRound({ tool_call_id: CALL.id })) && !fits(...toolRound({})),
  }
}
