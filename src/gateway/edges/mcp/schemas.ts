/** A contract's schemas in the forms that MCP clients take. One bad tool fails a whole listing. */
import type { Tool } from '@modelcontextprotocol/server'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject, JsonSchema } from '../../../protocol/messages.js'
import { COMPONENTS, embed } from '../http/openapi/embed.js'
import { isCombined, withFlatRoot } from './flat-root.js'

const ROOT = 'schema'

const rewrite = (schema: JsonObject, change: (key: string, value: unknown) => unknown) =>
  JSON.parse(JSON.stringify(schema, change)) as JsonObject

export function toInputSchema(schema: JsonSchema = true): Tool['inputSchema'] {
  const root = portable(schema, isObject(schema) && isCombined(schema))
  // The mark, from an MCP back end, would oblige the gateway to compare headers with arguments.
  const unmarked = rewrite(withFlatRoot(root), (key, value) =>
    key === 'x-mcp-header' && typeof value === 'string' ? undefined : value,
  )
  return { ...unmarked, type: 'object' }
}

/** Leaves out what would make a client refuse a result that the gateway has found to fit. */
export function toOutputSchema(schema: JsonSchema | undefined): JsonObject | undefined {
  if (!isObject(schema) || Object.keys(schema).every((key) => key === '$schema')) return undefined
  return rewrite(portable(schema), (key, value) => {
    if (key === 'pattern' && typeof value === 'string' && !isUnicodePattern(value)) return undefined
    // Older clients validate as draft-07, where `items` would bind a tuple's own members too.
    const isTuple = isObject(value) && Array.isArray(value.prefixItems)
    return isTuple ? { ...value, items: undefined } : value
  })
}

/** 2020-12, with no `$id`, under which clients cache a schema, and no `true` for a property. */
function portable(schema: JsonSchema, rebuild = false): JsonObject {
  const isFit =
    !rebuild &&
    isObject(schema) &&
    schema.type === 'object' &&
    !String(schema.$schema).includes('draft-07') &&
    !JSON.stringify(schema).includes('"$id":')
  const root = isFit ? schema : rebuilt(schema)
  if (!isObject(root.properties)) return root
  const properties = Object.entries(root.properties).map(([name, part]) => [
    name,
    isObject(part) ? part : part ? {} : { not: {} },
  ])
  return { ...root, properties: Object.fromEntries(properties) as JsonObject }
}

function rebuilt(schema: JsonSchema): JsonObject {
  const parts = embed(ROOT, schema) as Record<string, JsonObject>
  const { $ref, title, description, ...others } = parts[ROOT]!
  // Models look for the fields at the root, so one that is only a reference gives way.
  const isAlias = typeof $ref === 'string' && Object.keys(others).length === 0
  const root = isAlias ? parts[$ref.slice(COMPONENTS.length)]! : parts[ROOT]!
  const $defs = { ...parts }
  if (!JSON.stringify(parts).includes(`"${COMPONENTS}${ROOT}"`)) delete $defs[ROOT]
  return rewrite({ title, description, ...root, ...(hasKeys($defs) && { $defs }) }, (_, value) =>
    typeof value === 'string' && value.startsWith(COMPONENTS + ROOT)
      ? value.replace(COMPONENTS, '#/$$defs/')
      : value,
  )
}

const hasKeys = (object: object): boolean => Object.keys(object).length > 0

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'))
  } catch {
    return false
  }
}
