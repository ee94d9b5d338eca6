/**
 * Corrections to Zod's JSON Schema, so that it refuses no input that `parse` accepts and no output
 * that `parse` gives. What this leaves unsaid, Zod still enforces in the agent.
 */
import type { z } from 'zod'
import { isObject } from './json.js'
import type { JsonObject } from './messages.js'
import { checksOf, keepSureChecks, type Io } from './zod-checks.js'
import { toPattern } from './zod-patterns.js'

type Schema = z.core.$ZodType

const ANNOTATIONS = /^(id|title|description|default|examples|deprecated|readOnly)$/
/** `Number()` also makes a number of text, of `true`, of `null` and of `[1]`. */
const COERCED_TO_NUMBER = ['string', 'boolean', 'null', 'array']
const JSON_TYPES = ['string', 'number', 'boolean', 'null', 'array', 'object']

const definitionOf = (schema: Schema) => (schema as z.core.$ZodTypes)._zod.def

/** Changes `json`, which Zod made of `schema`. Its inner schemas have been changed already. */
export function widen(schema: Schema, json: JsonObject, io: Io): void {
  const def = definitionOf(schema)
  switch (def.type) {
    case 'string':
    case 'number':
    case 'array':
      keepSureChecks(schema, json, io)
      break
    case 'template_literal':
      json.pattern = toPattern(schema._zod.pattern!)
      break
    case 'union':
      // Branches that Zod tells apart by a refinement, or that were widened, overlap here.
      if (json.oneOf && !isPlainlyDiscriminated(schema)) {
        json.anyOf = json.oneOf
        delete json.oneOf
      }
      break
    case 'record':
      if (def.mode === 'loose') widenLooseRecord(def.keyType, json)
      if (json.required && mayLackKeys(def.valueType, io)) delete json.required
      break
  }
  if (io === 'input') widenInput(schema, json)
  else widenOutput(schema, json)
}

function widenInput(schema: Schema, json: JsonObject): void {
  const def = definitionOf(schema)
  const isOmittable = (field: Schema) => field._zod.optin !== undefined
  if ('coerce' in def && def.coerce) {
    const own = def.type === 'number' && json.type === 'integer' ? 'integer' : def.type
    json.type = [...new Set([own, ...(def.type === 'number' ? COERCED_TO_NUMBER : JSON_TYPES)])]
  } else if (def.type === 'catch' || def.type === 'success' || isPreprocessed(schema)) {
    allowAlso(json, {})
  } else if (def.type === 'intersection' && (json.allOf as unknown[])?.some(allowsAnything)) {
    allowAlso(json, {})
  } else if (def.type === 'object' && Array.isArray(json.required)) {
    const required = (json.required as string[]).filter((key) => !isOmittable(def.shape[key]!))
    json.required = required.length > 0 ? required : undefined
  } else if (def.type === 'tuple' && json.minItems) {
    json.minItems = def.items.map(isOmittable).lastIndexOf(false) + 1
  }
}

/** Zod gives a default or a catch value as it is, whatever the checks of the schema within. */
function widenOutput(schema: Schema, json: JsonObject): void {
  const { type } = definitionOf(schema)
  if (type !== 'default' && type !== 'catch') return
  if (json.default === undefined) {
    // The value is in the named schema that this is a copy of, which says all that is to be said.
    const keys = json.$ref ? Object.keys(json) : []
    for (const key of keys) if (key !== '$ref' && !ANNOTATIONS.test(key)) delete json[key]
    return
  }
  const inner = unwrap(schema)
  const checks = checksOf(inner).filter(({ _zod }) => _zod.def.check !== 'custom')
  const isOfItsType = Array.isArray(json.default)
    ? definitionOf(inner).type === 'array'
    : definitionOf(inner).type === typeof json.default
  if (!isOfItsType) return
  const issues: z.core.$ZodRawIssue[] = []
  for (const check of checks) void check._zod.check({ value: json.default as never, issues })
  if (issues.length > 0) allowAlso(json, { const: json.default })
}

function unwrap(schema: Schema): Schema {
  const def = definitionOf(schema)
  return 'innerType' in def ? unwrap(def.innerType) : schema
}

function isPreprocessed(schema: Schema): boolean {
  const def = definitionOf(schema)
  return def.type === 'pipe' && definitionOf(def.in).type === 'transform'
}

/** A record hands `undefined` to its value's schema for each missing key, and may get it back. */
function mayLackKeys(value: Schema, io: Io): boolean {
  return takesUndefined(value) && (io === 'input' || definitionOf(value).type !== 'default')
}

function takesUndefined(schema: Schema): boolean {
  const def = definitionOf(schema)
  if (schema._zod.optin !== undefined || def.type === 'any' || def.type === 'unknown') return true
  if (def.type === 'union') return def.options.some(takesUndefined)
  if (def.type === 'pipe') return takesUndefined(def.in)
  if (def.type === 'lazy') return takesUndefined((schema as z.core.$ZodLazy)._zod.innerType)
  if (def.type === 'intersection') return takesUndefined(def.left) && takesUndefined(def.right)
  if ('innerType' in def) return takesUndefined(def.innerType)
  return 'coerce' in def && def.coerce === true && def.type !== 'number'
}

/** Keeps what was meant as the first choice, for those who read the schema. */
function allowAlso(json: JsonObject, other: JsonObject): void {
  const meant = Object.entries(json).filter(([key]) => !ANNOTATIONS.test(key))
  for (const [key] of meant) delete json[key]
  json.anyOf = [Object.fromEntries(meant), other]
}

function allowsAnything(json: unknown): boolean {
  const last: unknown = isObject(json) && Array.isArray(json.anyOf) && json.anyOf.at(-1)
  return isObject(last) && Object.keys(last).length === 0
}

/** Whether each option must have a fixed value under `key`. */
function isPlainlyDiscriminated(schema: Schema, key?: string): boolean {
  const def = definitionOf(schema)
  if (def.type === 'union') {
    const by = key ?? (def as { discriminator?: string }).discriminator
    return by !== undefined && def.options.every((option) => isPlainlyDiscriminated(option, by))
  }
  const field = def.type === 'object' ? def.shape[key!] : undefined
  return field !== undefined && /^(literal|enum)$/.test(definitionOf(field).type)
}

/** A loose record passes over each key that its key's schema refuses, and the value with it. */
function widenLooseRecord(key: Schema, json: JsonObject): void {
  const [only, ...others] = checksOf(key)
  const pattern = (only?._zod.def as { pattern?: RegExp } | undefined)?.pattern
  const isExact = !only || (others.length === 0 && pattern && toPattern(pattern) === pattern.source)
  if (definitionOf(key).type === 'string' && isExact) return
  delete json.patternProperties
  delete json.propertyNames
  delete json.additionalProperties
}
