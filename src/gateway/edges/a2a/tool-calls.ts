/** A2A has no type for a tool call. These are the data parts that agents made with Google's ADK use. */
import type { JsonObject, ToolEvent } from '../../../protocol/messages.js'
import { isObject } from '../../../protocol/json.js'

const part = (adk_type: string, data: JsonObject): JsonObject => ({
  data,
  mediaType: 'application/json',
  metadata: { adk_type },
})

/** In that form, `args` and `response` are always objects. */
const asObject = (key: string, value: unknown): JsonObject =>
  isObject(value) ? value : value === undefined ? {} : { [key]: value }

export function toolPart({ id, name, status, input, output, error }: ToolEvent): JsonObject {
  if (status === 'running')
    return part('function_call', { id, name, args: asObject('input', input) })
  const response =
    status === 'completed' ? asObject('result', output) : { error: error ?? 'The tool failed.' }
  return part('function_response', { id, name, response })
}
