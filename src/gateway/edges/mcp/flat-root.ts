/**
 * Model APIs, such as Anthropic's, refuse every tool in a request if one has `oneOf`, `anyOf` or
 * `allOf` at the root of its input. So the fields of all branches are listed as one object, and the
 * description says which go together. The gateway still checks a call against the contract.
 */
import { canonicalJson, isObject, own } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'

const DEFS = '#/$defs/'

interface Fields {
  properties: Map<string, unknown>
  required: string[]
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

export const isCombined = ({ oneOf, anyOf, allOf }: JsonObject): boolean =>
  Boolean(oneOf ?? anyOf ?? allOf)

/** `root` is 2020-12, and its references all point into its `$defs`. */
export function withFlatRoot(root: JsonObject): JsonObject {
  if (!isCombined(root)) return root
  const { oneOf, anyOf, allOf, $ref, unevaluatedProperties, ...rest } = root
  const notes = new Set<string>(typeof root.description === 'string' ? [root.description] : [])
  const known = new Map<unknown, Fields | undefined>()

  /** Nothing, for a schema that no object fits. */
  function fieldsOf(schema: unknown): Fields | undefined {
    if (!isObject(schema) || ![schema.type ?? 'object'].flat().includes('object')) return undefined
    if (known.has(schema)) return known.get(schema)
    known.set(schema, undefined)
    const parts = listOf(schema.allOf).map(fieldsOf)
    if (typeof schema.$ref === 'string') {
      const target = fieldsOf(own(root.$defs as JsonObject, schema.$ref.slice(DEFS.length)))
      if (!target) return undefined
      parts.push(target)
    }
    for (const union of [schema.oneOf, schema.anyOf]) {
      const branches = listOf(union).flatMap((branch) => fieldsOf(branch) ?? [])
      if (branches.length > 1) notes.add(`Give one of: ${branches.map(describe).join(' or ')}.`)
      parts.push(merge(branches, 'anyOf'))
    }
    const properties = new Map(Object.entries(isObject(schema.properties) ? schema.properties : {}))
    const direct = { properties, required: listOf(schema.required).map(String) }
    const fields = merge([direct, ...parts.flatMap((part) => part ?? [])], 'allOf')
    known.set(schema, fields)
    return fields
  }

  const { properties = [], required = [] } = fieldsOf(root) ?? {}
  return {
    ...rest,
    ...(notes.size > 0 && { description: [...notes].join('\n') }),
    properties: Object.fromEntries(properties),
    required,
  }
}

function merge(all: Fields[], how: 'anyOf' | 'allOf'): Fields {
  const choices = new Map<string, Map<string, unknown>>()
  for (const [name, field] of all.flatMap(({ properties }) => [...properties])) {
    choices.set(
      name,
      (choices.get(name) ?? new Map<string, unknown>()).set(canonicalJson(field), field),
    )
  }
  const properties = [...choices].map(([name, distinct]) => {
    const fields = [...distinct.values()]
    return [
      name,
      fields.length === 1 && isObject(fields[0]) ? fields[0] : { [how]: fields },
    ] as const
  })
  const required = [...new Set(all.flatMap((one) => one.required))].filter(
    (name) => how === 'allOf' || all.every((one) => one.required.includes(name)),
  )
  return { properties: new Map<string, unknown>(properties), required }
}

/** Such as `{ kind: "circle", radius, label? }`. */
function describe({ properties, required }: Fields): string {
  const names = [...new Set([...properties.keys(), ...required])].map((name) => {
    const field = properties.get(name)
    const value = isObject(field) && 'const' in field ? `: ${JSON.stringify(field.const)}` : ''
    return `${name}${required.includes(name) ? '' : '?'}${value}`
  })
  return `{ ${names.join(', ')} }`
}
