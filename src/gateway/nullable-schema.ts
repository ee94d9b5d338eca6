import { isObject } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'

/**
 * A field's schema without its null, which an MCP form cannot hold. Pydantic and Zod write one as
 * `anyOf`, and others as a list of types. Gives nothing if the field is not nullable in those ways.
 */
export function withoutNull(field: unknown): JsonObject | undefined {
  if (!isObject(field)) return undefined
  const { anyOf, type, ...rest } = field
  if (rest.default === null) delete rest.default
  if (Array.isArray(type) && type.includes('null')) {
    const types: unknown[] = type.filter((one) => one !== 'null')
    if (Array.isArray(rest.enum)) rest.enum = rest.enum.filter((one) => one !== null)
    return { ...rest, ...(anyOf !== undefined && { anyOf }), type: types[1] ? types : types[0] }
  }
  if (!Array.isArray(anyOf)) return undefined
  const others: unknown[] = anyOf.filter((one) => !isObject(one) || one.type !== 'null')
  if (others.length === anyOf.length) return undefined
  const [only] = others
  return { ...(others.length === 1 && isObject(only) ? only : { anyOf: others }), ...rest }
}
