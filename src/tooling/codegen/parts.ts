/** Reads several schemas as one: `allOf` and `$ref` each add parts that a value must fit too. */
import { canonicalJson, isObject, own, pointer } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { Part, Size } from './model.js'

/** The keywords that bind values of one type only. */
export const KEYWORDS: Record<string, string[]> = {
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  boolean: [],
  array: ['items', 'prefixItems', 'minItems', 'maxItems', 'uniqueItems'],
  object: [
    ...['properties', 'required', 'additionalProperties', 'patternProperties', 'propertyNames'],
    ...['minProperties', 'maxProperties'],
  ],
  null: [],
}

/** The keywords that no generated type carries. */
export const UNCARRIED = [
  ...['not', 'if', 'contains', 'dependencies', 'dependentRequired', 'dependentSchemas'],
  ...['unevaluatedItems', 'unevaluatedProperties', 'patternProperties', '$dynamicRef'],
]

const BINDING = [...Object.values(KEYWORDS).flat(), 'type', 'enum', 'const', 'anyOf', 'oneOf']

export const binds = ({ schema }: Part): boolean => BINDING.some((keyword) => keyword in schema)

export function toPart(schema: unknown, path: string): Part {
  return { schema: isObject(schema) ? schema : schema === false ? { enum: [] } : {}, path }
}

/** The schema under `keys`, as a list of one or none. */
export function child({ schema, path }: Part, ...keys: (string | number)[]): Part[] {
  let found: unknown = schema
  for (const key of keys) {
    found = typeof found === 'object' && found ? own(found as JsonObject, String(key)) : undefined
  }
  return found === undefined ? [] : [toPart(found, path + pointer(keys))]
}

export function children(part: Part, keyword: string): Part[] {
  const list = part.schema[keyword]
  return Array.isArray(list) ? list.flatMap((_, index) => child(part, keyword, index)) : []
}

/** Follows a JSON Pointer. A reference by `$id` or `$anchor` gives nothing. */
export function target(root: Part, reference: string): Part | undefined {
  if (!/^#(\/|$)/.test(reference)) return undefined
  const keys = reference.split('/').slice(1).map(decodeURIComponent)
  return child(root, ...keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')))[0]
}

export function flatten(root: Part, parts: Part[]): Part[] {
  const found = new Map<string, Part>()
  const add = (part: Part | undefined): void => {
    if (!part || found.has(part.path)) return
    found.set(part.path, part)
    if (typeof part.schema.$ref === 'string') add(target(root, part.schema.$ref))
    children(part, 'allOf').forEach(add)
  }
  parts.forEach(add)
  return [...found.values()]
}

export function said<Value>(parts: Part[], keyword: string): Value[] {
  return parts.flatMap(({ schema }) => (keyword in schema ? [schema[keyword] as Value] : []))
}

export const highest = (parts: Part[], keyword: string) => Math.max(...said<number>(parts, keyword))
export const lowest = (parts: Part[], keyword: string) => Math.min(...said<number>(parts, keyword))

export function sizeOf(parts: Part[], of: 'Length' | 'Items' | 'Properties'): Size {
  return { min: Math.max(0, highest(parts, `min${of}`)), max: lowest(parts, `max${of}`) }
}

/** The JSON types that every part allows. It has `integer` only where it lacks `number`. */
export function typesOf(parts: Part[]): string[] {
  const lists = parts.flatMap(({ schema: { type, nullable } }) =>
    type === undefined ? [] : [[type, nullable === true ? 'null' : []].flat(2)],
  )
  const allowed = (type: string) =>
    lists.every((list) => list.includes(type) || (type === 'integer' && list.includes('number')))
  return Object.keys(KEYWORDS)
    .map((type) => (type === 'number' && !allowed(type) ? 'integer' : type))
    .filter(allowed)
}

export function typeOfValue(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
}

/** The values that `enum` and `const` leave, if a part has either. */
export function valuesOf(parts: Part[]): unknown[] | undefined {
  const lists = [...said<unknown[]>(parts, 'enum'), ...said(parts, 'const').map((only) => [only])]
  const texts = lists.map((list) => new Set(list.map(canonicalJson)))
  const types = typesOf(parts)
  return lists[0]
    ?.filter((value) => texts.every((allowed) => allowed.has(canonicalJson(value))))
    .filter(
      (value) =>
        types.includes(typeOfValue(value)) ||
        (Number.isInteger(value) && types.includes('integer')),
    )
}

const distinct = (items: unknown[]) => new Set(items).size === items.length

/** A required field that has a text of its own in each branch of a union of objects. */
export function tagOf(root: Part, branches: Part[][]): string | undefined {
  if (!branches.every((parts) => typesOf(parts).join() === 'object')) return undefined
  const required = branches.map((parts) => said<string[]>(parts, 'required').flat())
  return required[0]?.find((name) => {
    const tags = branches.map((parts, index) => {
      const field = parts.flatMap((part) => child(part, 'properties', name))
      const values = required[index]!.includes(name) && valuesOf(flatten(root, field))
      return values && values.length > 0 ? values : [null]
    })
    return tags.flat().every((tag) => typeof tag === 'string') && distinct(tags.flat())
  })
}

/** Whether the branches' types or listed values alone show that no value fits two of them. */
export function areApart(branches: Part[][]): boolean {
  const values = branches.map(valuesOf)
  if (values.every((list) => list !== undefined)) return distinct(values.flat().map(canonicalJson))
  return distinct(branches.flatMap(typesOf).map((type) => (type === 'integer' ? 'number' : type)))
}
