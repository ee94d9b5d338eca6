import { messageOf } from '../../protocol/failures.js'
import { describeDetails, findNonJson } from '../../protocol/json.js'
import { checkShape } from '../../protocol/parse-json.js'
import { AgentError } from '../agent-error.js'

/** The levels that enclose a result in a `steps` message. */
const RESULT_DEPTH = 4

export interface Copied {
  result: unknown
  bytes: number
}

/** A step's result as a replay would get it. Throws if it cannot be stored. */
export function copyResult(name: string, value: unknown, maxBytes: number): Copied {
  if (value === undefined) return { result: undefined, bytes: 0 }
  const refuse = (problem: string, options = {}) =>
    new AgentError(`The result of the step "${name}" cannot be stored: ${problem}.`, {
      code: 'invalid_output',
      ...options,
    })
  const nonJson = findNonJson(value, RESULT_DEPTH)
  if (nonJson) throw refuse(describeDetails('result', [nonJson]), { details: [nonJson] })
  const json = JSON.stringify(value)
  const bytes = Buffer.byteLength(json)
  if (bytes > maxBytes) {
    throw refuse(
      `it takes ${bytes} bytes, and max_message_bytes leaves room for ${maxBytes}. Keep it elsewhere and return a reference, or raise that limit in the agent and the gateway`,
    )
  }
  try {
    checkShape(json)
  } catch (error) {
    throw refuse(messageOf(error))
  }
  return { result: JSON.parse(json), bytes }
}
