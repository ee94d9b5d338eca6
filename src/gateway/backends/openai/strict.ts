/** OpenAI holds a model to a schema only with `strict`, and then refuses any outside its subset. */
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'

const KEYWORDS = new Set(
  `$schema $defs $ref title description type enum const anyOf properties required
  additionalProperties items minItems maxItems pattern format minimum maximum exclusiveMinimum
  exclusiveMaximum multipleOf`.split(/\s+/),
)
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/
/** Lookaround and back references, which a grammar cannot express. */
const IRREGULAR = /\(\?<?[=!]|\\[1-9k]/
const MAX_DEPTH = 10
const MAX_ENUM_VALUES = 1_000

/** `root` is valid JSON Schema. */
export function fitsStrictMode(root: JsonObject): boolean {
  let enumValues = 0

  function fits(schema: unknown, depth: number): boolean {
    if (!isObject(schema) || depth > MAX_DEPTH) return false
    const keys = Object.keys(schema)
    if (!keys.every((key) => KEYWORDS.has(key))) return false
    if (typeof schema.$ref === 'string') {
      return keys.length === 1 && /^#(\/\$defs\/[^/]+)?$/.test(schema.$ref)
    }
    const { type, anyOf, items, format, pattern } = schema
    if (typeof format === 'string' && !FORMATS.test(format)) return false
    if (typeof pattern === 'string' && IRREGULAR.test(pattern)) return false
    if (Array.isArray(schema.enum) && (enumValues += schema.enum.length) > MAX_ENUM_VALUES) {
      return false
    }
    if (Array.isArray(anyOf)) return !type && anyOf.every((branch) => fits(branch, depth))

    const types = [type].flat()
    if (types.includes('array') && !fits(items, depth + 1)) return false
    if (!types.includes('object')) return type !== undefined
    const required = new Set(schema.required as string[] | undefined)
    const fields = isObject(schema.properties) ? Object.entries(schema.properties) : undefined
    return (
      schema.additionalProperties === false &&
      fields?.length === required.size &&
      fields.every(([name, field]) => required.has(name) && fits(field, depth + 1))
    )
  }

  const definitions = isObject(root.$defs) ? Object.values(root.$defs) : []
  return root.type === 'object' && [root, ...definitions].every((schema) => fits(schema, 1))
}
