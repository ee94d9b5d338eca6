/** Corrections to Ajv, for values in which names such as `valueOf` and `__proto__` are data. */
import type { Ajv } from 'ajv'
import { canonicalJson, isObject, own } from './json.js'
import type { JsonObject } from './messages.js'

function isAmong(allowed: unknown[]): (value: unknown) => boolean {
  const texts = new Set(allowed.map(canonicalJson))
  const values = new Set(allowed)
  const hasObjects = allowed.some((item) => typeof item === 'object' && item !== null)
  return (value) => values.has(value) || (hasObjects && texts.has(canonicalJson(value)))
}

/**
 * Ajv's comparison calls a value's own `valueOf` and `toString`, which throws if they are data, and
 * its `uniqueItems` takes quadratic time.
 */
export function compareAsJson(ajv: Ajv): void {
  ajv.removeKeyword('const').removeKeyword('enum').removeKeyword('uniqueItems')
  ajv.addKeyword({ keyword: 'const', errors: false, compile: (only: unknown) => isAmong([only]) })
  ajv.addKeyword({ keyword: 'enum', errors: false, compile: isAmong })
  ajv.addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not repeat an item' },
    validate: (unique: boolean, items: unknown[]) =>
      !unique || new Set(items.map(canonicalJson)).size === items.length,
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
