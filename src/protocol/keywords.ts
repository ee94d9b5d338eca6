/** Corrections to Ajv's keywords. */
import { _, str, type Ajv, type KeywordCxt } from 'ajv'
import { sizeOf, spend } from './budget.js'
import { canonicalJson, isObject, own } from './json.js'
import type { JsonObject } from './messages.js'

const isCompound = (value: unknown) => typeof value === 'object' && value !== null

/** The steps that `canonicalJson` takes for each unit of a value's size. */
const CANONICAL_STEPS = 10

function isAmong(allowed: unknown[]): (value: unknown) => boolean {
  const texts = new Set(allowed.filter(isCompound).map(canonicalJson))
  const values = new Set(allowed)
  return (value) => {
    spend(2)
    if (!isCompound(value)) return values.has(value)
    if (texts.size === 0) return false
    spend(100 + sizeOf(value, Infinity) * CANONICAL_STEPS)
    return texts.has(canonicalJson(value))
  }
}

function passIfAmong(cxt: KeywordCxt, allowed: unknown[]): void {
  const [only] = allowed as (string | number | boolean | null)[]
  if (allowed.length === 1 && !isCompound(only)) return cxt.pass(_`${cxt.data} === ${only}`)
  cxt.pass(_`${cxt.gen.scopeValue('func', { ref: isAmong(allowed) })}(${cxt.data})`)
}

function areUnique(items: unknown[]): boolean {
  const values = new Set<unknown>()
  const texts = new Set<unknown>()
  return items.every((item) => {
    const size = sizeOf(item, Infinity)
    spend(isCompound(item) ? 100 + size * CANONICAL_STEPS : 25 + (size >> 3))
    const [seen, key] = isCompound(item) ? [texts, canonicalJson(item)] : [values, item]
    return !seen.has(key) && seen.add(key)
  })
}

/**
 * Ajv's comparison calls a value's own `valueOf` and `toString`, which throws if they are data, and
 * its `uniqueItems` takes quadratic time.
 */
export function compareAsJson(ajv: Ajv): void {
  ajv.removeKeyword('const').removeKeyword('enum').removeKeyword('uniqueItems')
  ajv.addKeyword({ keyword: 'const', code: (cxt) => passIfAmong(cxt, [cxt.schema]) })
  ajv.addKeyword({ keyword: 'enum', code: (cxt) => passIfAmong(cxt, cxt.schema as unknown[]) })
  ajv.addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not repeat an item' },
    validate: (unique: boolean, items: unknown[]) => !unique || areUnique(items),
  })
}

/** The rounding error of a quotient grows with its size, and Ajv allows only a fixed one. */
function isMultiple(value: number, divisor: number): boolean {
  const quotient = value / divisor
  const allowed = Math.max(1e-9, 4 * Number.EPSILON * Math.abs(quotient))
  return !(Math.abs(quotient - Math.round(quotient)) > allowed)
}

export function allowRoundingInMultiples(ajv: Ajv): void {
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    error: { message: ({ schemaCode }) => str`must be multiple of ${schemaCode}` },
    code(cxt) {
      const test = cxt.gen.scopeValue('func', { ref: isMultiple })
      cxt.pass(_`${test}(${cxt.data}, ${cxt.schemaCode})`)
    },
  })
}

/** Ajv skips a property named `__proto__`, so a copy of the schema declares it by pattern too. */
export function declareProtoByPattern(schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema), (_key, part: unknown) => {
    if (!isObject(part) || !isObject(part.properties)) return part
    const declared = own(part.properties, '__proto__')
    if (declared === undefined) return part
    const patterns = part.patternProperties as JsonObject | undefined
    return { ...part, patternProperties: { ...patterns, '^__proto__$': declared } }
  }) as JsonObject
}
