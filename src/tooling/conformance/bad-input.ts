import type { CompiledAction } from '../../protocol/compiled-contract.js'
import { isObject } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'

/** Those that a lenient validator is least likely to convert come first. */
const WRONG_VALUES = [{ unexpected: [] }, [[]], 'unexpected', 0.5, true, null]

/** An input close to `good` that the action's schema refuses, if one can be found. */
export function badInput(action: CompiledAction, good: JsonObject): JsonObject | undefined {
  for (const input of variants(action, good)) if (action.input(input)) return input
  return undefined
}

function* variants({ declared }: CompiledAction, good: JsonObject): Iterable<JsonObject> {
  yield {}
  const properties = isObject(declared.input) ? declared.input.properties : undefined
  const names = Object.keys({ ...good, ...(isObject(properties) ? properties : {}) })
  for (const value of WRONG_VALUES) {
    for (const name of [...names, 'unexpected']) yield { ...good, [name]: value }
  }
}
