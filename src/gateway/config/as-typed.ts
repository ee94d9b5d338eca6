/**
 * YAML reads an unquoted 0123 as 123, and 3.10 as 3.1. Where a schema wants text, this puts back what
 * was typed. `typed` is always the same tree as `value`, with every single value as its source text.
 */
import { z } from 'zod'
import { isObject, own, pointer } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'
import { contract, jsonSchema } from '../../protocol/schemas.js'
import { commonSettings } from './agent-settings.js'
import { authSettings, login } from './auth-settings.js'

type Schema = z.core.$ZodType

/** Custom checks, and the schemas that they go on to apply. */
const BEHIND = new Map<Schema, Schema>([
  [authSettings, login],
  [commonSettings.shape.contract, contract],
])

/** Adds to `faults` each number that may be meant as one, but has too many digits. */
export function asTyped(root: Schema, value: unknown, typed: unknown, faults: Detail[]): unknown {
  function walk(outer: Schema, value: unknown, typed: unknown, path: string[]): unknown {
    const schema = unwrap(outer, value)
    if (isJsonSchema(schema)) return schemaAsTyped(value, typed)
    // `token: false` and `secret: null` are attempts to switch something off, and stay faults.
    if (isText(schema)) return typeof value === 'number' ? typed : value
    if (schema instanceof z.ZodUnknown && losesDigits(value, typed)) {
      const message = 'has more digits than a number can hold. Put it in quotes, as text'
      faults.push({ path: pointer(path), message })
    }
    return mapParts(value, typed, (key, part, source) => {
      const member = memberOf(schema)
      if (member && isText(unwrap(member, part))) return textOr(part, source)
      const inner = schema instanceof z.ZodObject ? own<Schema>(schema.shape, key) : member
      return inner ? walk(inner, part, source, [...path, key]) : part
    })
  }
  return walk(root, value, typed, [])
}

/** The schema that says what `value` must be, without defaults and conversions. */
function unwrap(schema: Schema, value: unknown): Schema {
  const { def } = (schema as z.core.$ZodTypes)._zod
  let inner = BEHIND.get(schema)
  if ('innerType' in def) inner ??= def.innerType
  if (def.type === 'pipe') inner ??= def.in instanceof z.ZodTransform ? def.out : def.in
  if (schema instanceof z.ZodDiscriminatedUnion && isObject(value)) {
    const key = schema.def.discriminator
    const kind = typeof value[key] === 'string' ? value[key].toLowerCase() : value[key]
    const options = schema.options as z.ZodObject[]
    inner = options.find(({ shape }) => z.safeParse(shape[key] as Schema, kind).success)
  }
  return inner ? unwrap(inner, value) : schema
}

function memberOf(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodArray) return schema.element
  if (schema instanceof z.ZodRecord) return schema.valueType
  return schema instanceof z.ZodUnknown ? schema : undefined
}

const isText = (schema: Schema): boolean => schema._zod.def.type === 'string'

/** Refining a schema makes a copy, which keeps the check. */
const isJsonSchema = (schema: Schema): boolean =>
  schema instanceof z.ZodCustom && schema.def.fn === jsonSchema.def.fn

const losesDigits = (value: unknown, typed: unknown): boolean =>
  typeof value === 'number' && !Number.isSafeInteger(value) && /^[-+]?\d+$/.test(String(typed))

/** A value that is left out altogether stays null. */
const textOr = (value: unknown, typed: unknown): unknown =>
  typeof value !== 'string' && typeof typed === 'string' && typed !== '' ? typed : value

function mapParts(
  value: unknown,
  typed: unknown,
  change: (key: string, part: unknown, source: unknown) => unknown,
): unknown {
  const sources = typed as Record<string, unknown>
  if (Array.isArray(value)) return value.map((part, at) => change(`${at}`, part, sources[at]))
  if (!isObject(value)) return value
  const entries = Object.entries(value)
  return Object.fromEntries(entries.map(([key, part]) => [key, change(key, part, sources[key])]))
}

const TEXT_KEYWORD = /^(title|description|\$comment|pattern|format|type|required)$/
const VALUE_KEYWORD = /^(const|default|enum|examples)$/
const NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/

/** In JSON Schema, text is wanted by some keywords, and by the values of a `type: string`. */
function schemaAsTyped(schema: unknown, typed: unknown): unknown {
  const types = isObject(schema) ? [schema.type].flat().map(String) : []
  const ofStrings = types.filter((type) => type !== 'null').join() === 'string'
  return mapParts(schema, typed, (key, part, source) => {
    if (NAMED_SCHEMAS.test(key)) return mapParts(part, source, (_, ...one) => schemaAsTyped(...one))
    const isValue = VALUE_KEYWORD.test(key)
    if (!isValue && !TEXT_KEYWORD.test(key)) return schemaAsTyped(part, source)
    if (isValue && !ofStrings) return part
    const restore = (one: unknown, as: unknown) => (isValue && one === null ? one : textOr(one, as))
    return Array.isArray(part)
      ? mapParts(part, source, (_, ...one) => restore(...one))
      : restore(part, source)
  })
}
