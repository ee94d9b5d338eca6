/** Reads the keywords of each JSON type. */
import type { JsonObject } from '../../protocol/messages.js'
import { compileSchema } from '../../protocol/validator.js'
import { NEVER, pascal, type Fields, type Part, type Type } from './model.js'
import {
  child,
  children,
  flatten,
  highest,
  lowest,
  said,
  sizeOf,
  toPart,
  valuesOf,
  KEYWORDS,
  typeOfValue,
} from './parts.js'

export interface Reading {
  readonly root: Part
  /** The type of a value that fits all of `parts`. `name` is for any declaration that it needs. */
  read(parts: Part[], name: string): Type
  /** Notes that the types leave out these keywords, wherever a part has one. */
  gap(parts: Part[], ...keywords: string[]): void
  where(part: Part, keyword: string): string
}

/** Keeps those of the `listed` values that the constraints beside them allow. */
export function readValues(reading: Reading, parts: Part[], listed: unknown[]): Type {
  const scalar = [...KEYWORDS.string!, ...KEYWORDS.number!]
  const allOf = parts.flatMap(({ schema }) =>
    scalar
      .filter((keyword) => keyword in schema)
      .map((keyword) => ({ [keyword]: schema[keyword] })),
  )
  const validate = compileSchema(allOf.length === 0 || { allOf })
  const values = listed.filter((value) => !validate(value))
  for (const type of ['array', 'object']) {
    if (values.some((value) => typeOfValue(value) === type)) reading.gap(parts, ...KEYWORDS[type]!)
  }
  return values.length > 0 ? { kind: 'literal', values } : NEVER
}

export function readString(reading: Reading, parts: Part[]): Type {
  reading.gap(parts, 'format')
  const patterns = parts
    .filter(({ schema }) => 'pattern' in schema)
    .map((part) => ({ source: String(part.schema.pattern), where: reading.where(part, 'pattern') }))
  const [format] = said<string>(parts, 'format')
  return { kind: 'string', size: sizeOf(parts, 'Length'), patterns, format }
}

export function readNumber(reading: Reading, parts: Part[], integer: boolean): Type {
  reading.gap(
    parts.filter(({ schema }) => schema.format === 'int32' || schema.format === 'int64'),
    'format',
  )
  const bounds = {
    ge: highest(parts, 'minimum'),
    gt: highest(parts, 'exclusiveMinimum'),
    le: lowest(parts, 'maximum'),
    lt: lowest(parts, 'exclusiveMaximum'),
  }
  return { kind: 'number', integer, bounds, multiples: said(parts, 'multipleOf') }
}

export function readArray(reading: Reading, parts: Part[], name: string): Type {
  const draft07 = String(reading.root.schema.$schema).includes('draft-07')
  const rows = parts.map((part) =>
    Array.isArray(part.schema.items)
      ? { prefix: children(part, 'items'), rest: child(part, 'additionalItems') }
      : { prefix: draft07 ? [] : children(part, 'prefixItems'), rest: child(part, 'items') },
  )
  const length = Math.max(...rows.map(({ prefix }) => prefix.length))
  const at = (index: number) => rows.flatMap(({ prefix, rest }) => prefix[index] ?? rest)
  const size = sizeOf(parts, 'Items')
  return {
    kind: 'array',
    prefix: Array.from({ length: Math.min(length, size.max) }, (_, index) =>
      reading.read(at(index), `${name}Item${index + 1}`),
    ),
    rest: size.max > length ? reading.read(at(length), `${name}Item`) : NEVER,
    size,
    unique: said(parts, 'uniqueItems').includes(true),
  }
}

/** Gives a record for an object that names no field, unless it is a `root`. */
export function readObject(
  reading: Reading,
  parts: Part[],
  name: string,
  root: boolean,
): Type | Fields {
  // Where patterns name fields too, `additionalProperties` alone would refuse good ones.
  const others = (part: Part) =>
    'patternProperties' in part.schema ? [] : child(part, 'additionalProperties')
  const keyParts = parts.flatMap((part) => child(part, 'propertyNames'))
  const keyRules = flatten(reading.root, keyParts)
  const listed = valuesOf(keyRules)?.filter((key) => typeof key === 'string')
  const required = new Set(said<string[]>(parts, 'required').flat())
  const declared = said<JsonObject>(parts, 'properties').flatMap(Object.keys)
  const names = new Set([...declared, ...required, ...(listed ?? [])])

  const restParts = parts.flatMap(others)
  const rest = () => reading.read(restParts, `${name}Value`)
  const size = sizeOf(parts, 'Properties')
  const allowed = listed && new Set(listed)
  const hasKeyRules = keyRules.some(({ schema }) =>
    Object.entries(schema).some(([keyword, value]) => keyword !== 'type' || value !== 'string'),
  )
  const isFree = !hasKeyRules && size.min === 0 && size.max === Infinity
  if (names.size === 0 && !(root && isFree)) {
    const keys = reading.read([...keyParts, toPart({ type: 'string' }, '!key')], `${name}Key`)
    return { kind: 'record', keys, values: rest(), size }
  }

  reading.gap(parts, 'minProperties', 'maxProperties')
  if (allowed) reading.gap(keyRules, 'minLength', 'maxLength', 'pattern', 'format', 'not')
  else if (hasKeyRules) reading.gap(parts, 'propertyNames')
  const fields = [...names].map((field) => {
    const own = parts.flatMap((part) => child(part, 'properties', field)[0] ?? others(part))
    const refused = allowed && !allowed.has(field)
    return {
      name: field,
      type: refused ? NEVER : reading.read(own, name + (pascal(field) || 'Field')),
      required: required.has(field),
      description: said<string>(own, 'description')[0],
      default: said(own, 'default')[0],
    }
  })
  if (allowed) return { kind: 'fields', fields, rest: NEVER }
  const hasRest = restParts.length > 0 || said(parts, 'patternProperties').length > 0
  return { kind: 'fields', fields, rest: hasRest ? rest() : undefined }
}
