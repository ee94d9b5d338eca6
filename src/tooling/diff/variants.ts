/** Unions spelt out, and what can be read off each of their variants. */
import { canonicalJson, isObject, own } from '../../protocol/json.js'
import { compileSchema, regExp, type Validator } from '../../protocol/validator.js'
import { SCALAR_RULES, Unjudged, type Schema } from './graph.js'

/** The values that fit all of these schemas, with one branch chosen from each of their unions. */
export type Variant = readonly Schema[]

const KINDS = ['null', 'boolean', 'fraction', 'integer', 'string', 'array', 'object'] as const
export type Kind = (typeof KINDS)[number]

const MAX_VARIANTS = 2_000
/** How deep to look for a field that tells two objects apart. */
const TAG_DEPTH = 2

const spelt = new WeakMap<Schema, Variant[]>()

/** Reads `oneOf` as `anyOf`, so the variants may hold more values than the schemas, never fewer. */
export function variantsOf(schemas: readonly Schema[], within: Schema[] = []): Variant[] {
  return product(schemas.map((schema) => spell(schema, within)))
}

function spell(schema: Schema, within: Schema[]): Variant[] {
  if (within.includes(schema)) throw new Unjudged('a "$ref" leads back to itself')
  if (!spelt.has(schema)) {
    const { allOf = [], anyOf, oneOf } = schema.rules
    const inner = [...within, schema]
    const unions = [anyOf, oneOf].flatMap((union) =>
      union ? [union.flatMap((branch) => spell(branch, inner))] : [],
    )
    spelt.set(schema, product([[[schema]], variantsOf(allOf, inner), ...unions]))
  }
  return spelt.get(schema)!
}

function product(unions: Variant[][]): Variant[] {
  let variants: Variant[] = [[]]
  for (const union of unions) {
    if (variants.length * union.length > MAX_VARIANTS) {
      throw new Unjudged(`a union has more than ${MAX_VARIANTS} variants`)
    }
    variants = variants.flatMap((a) => union.map((b) => [...new Set([...a, ...b])]))
  }
  return variants.filter((variant) => kindsOf(variant).length > 0)
}

export function kindOf(value: unknown): Kind {
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'fraction'
  return value === null ? 'null' : Array.isArray(value) ? 'array' : (typeof value as Kind)
}

export function kindsOf(variant: Variant): Kind[] {
  return KINDS.filter((kind) =>
    variant.every(({ rules: { type, enum: values } }) => {
      const isNumber = kind === 'integer' || kind === 'fraction'
      const typed = !type || type.includes(kind) || (isNumber && type.includes('number'))
      return typed && (values?.some((value) => kindOf(value) === kind) ?? true)
    }),
  )
}

/** Each value that a keyword has in a variant. */
export const stated = <Value>(variant: Variant, keyword: string): Value[] =>
  variant.flatMap(({ rules }) => (rules[keyword] === undefined ? [] : [rules[keyword] as Value]))

/** A variant's values of one kind, if they can be listed. */
export function valuesOf(variant: Variant, kind: Kind): unknown[] | undefined {
  const all = kind === 'null' ? [null] : kind === 'boolean' ? [true, false] : undefined
  const values = stated<unknown[]>(variant, 'enum')[0] ?? all
  return values?.filter((value) => kindOf(value) === kind && mayHold(variant, value))
}

const tests = new WeakMap<Schema, (value: unknown) => boolean>()

/** Tries a value on the rules for types, choices, strings and numbers, and on no others. */
export function mayHold(variant: Variant, value: unknown): boolean {
  return variant.every((schema) => {
    if (!tests.has(schema)) tests.set(schema, testOf(schema))
    return tests.get(schema)!(value)
  })
}

function testOf(schema: Schema): (value: unknown) => boolean {
  const kinds = kindsOf([schema])
  const choices = schema.rules.enum && new Set(schema.rules.enum.map(canonicalJson))
  const scalar = Object.entries(schema.rules).filter(([keyword]) => SCALAR_RULES.includes(keyword))
  let faults: Validator | undefined
  return (value) => {
    if (!kinds.includes(kindOf(value)) || choices?.has(canonicalJson(value)) === false) return false
    if (scalar.length === 0 || isObject(value)) return true
    return !(faults ??= compileSchema(Object.fromEntries(scalar)))(value)
  }
}

export const requiredOf = (variant: Variant): string[] =>
  stated<string[]>(variant, 'required').flat()

/** The schemas that a field of this name must fit. */
export function fieldOf(variant: Variant, name: string): Schema[] {
  return variant.flatMap(({ rules }) => {
    const named = own(rules.properties, name)
    const matched = Object.entries(rules.patternProperties ?? {})
      .filter(([pattern]) => regExp(pattern, 'u').test(name))
      .map(([, schema]) => schema)
    if (named) return [named, ...matched]
    return matched.length > 0 ? matched : (rules.additionalProperties ?? [])
  })
}

/** True only if no value fits both. */
export function areApart(one: readonly Schema[], other: readonly Schema[], depth = 0): boolean {
  const others = variantsOf(other)
  return variantsOf(one).every((a) =>
    others.every((b) => {
      const both = [...a, ...b]
      return kindsOf(both).every(
        (kind) =>
          valuesOf(both, kind)?.length === 0 ||
          (kind === 'object' && tagBetween(a, b, depth) !== undefined),
      )
    }),
  )
}

/** A required field by which no object fits both variants. */
export function tagBetween(a: Variant, b: Variant, depth = 0): string | undefined {
  if (depth >= TAG_DEPTH) return undefined
  return requiredOf([...a, ...b]).find((name) =>
    areApart(fieldOf(a, name), fieldOf(b, name), depth + 1),
  )
}
