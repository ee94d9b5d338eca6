/** Schemas that are hard to generate code from, and seeded values near each schema. */
import { z } from 'zod'
import { toJsonSchema } from '../../src/protocol/define-contract.js'

export const HOSTILE =
  'a "b" \'c\' """ */ `${d}` \\ \\N \\u12\r\n@ts-expect-error\n\0\u2028\u202e 😀 \\'

const text = { type: 'string' }
const int = { type: 'integer' }
const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const tagged = (kind, properties) =>
  object({ kind: { const: kind }, ...properties }, { required: ['kind'] })
const NAMES = [
  ...['class', 'class_', 'None', 'userId', 'UserId', '_id', '__proto__', '__init__', 'a-b', 'a_b'],
  ...['1st', '', 'é', 'json', 'copy', 'schema', 'model_config', 'model_name', 'self', 'root'],
  ...['list', 'str', 'int', 'Field', 'type', 'match', 're', 'valueOf', 'from', 'Any', HOSTILE],
]
const named = Object.fromEntries(NAMES.map((name) => [name, { type: 'array', items: int }]))
const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree).optional()
  },
})

/** Each is carried whole by Pydantic models. */
export const EXACT = {
  names: object(named),
  closed_names: object(named, { additionalProperties: false }),
  renamed: object({ from: int, _id: { type: ['string', 'null'] } }),
  words: object(
    { say: { enum: [HOSTILE, ''], description: HOSTILE, default: HOSTILE } },
    { description: HOSTILE },
  ),
  scalars: object({ text, int, number: { type: 'number' }, flag: { type: 'boolean' } }),
  optional: object(
    { a: int, b: { type: ['integer', 'null'] }, c: {}, d: false },
    { required: ['b'] },
  ),
  optional_rules: object({ a: { ...text, pattern: '^a' }, b: { enum: [1, 2] } }),
  defaults: object({
    a: { ...int, default: 2 },
    b: { ...int, default: 'x' },
    c: { type: 'array', items: text, default: [] },
    d: { ...text, default: null },
  }),
  bounds: { ...int, exclusiveMinimum: 0.5, maximum: 3.5 },
  steps: { type: 'number', multipleOf: 0.1, minimum: -1, exclusiveMaximum: 3 },
  length: { ...text, minLength: 1, maxLength: 2 },
  ...Object.fromEntries(
    [
      '^\\d+$',
      '^.$',
      '^\\w+\\b',
      '\\s',
      '^[^\\s]\\S*$',
      '^(?<x>a|b)(?!c)',
      '(?<!a)b',
      '[[$.&&]',
    ].map((pattern, index) => [`pattern_${index}`, { ...text, pattern }]),
  ),
  mixed_enum: { enum: [1, 'a', false, null, 0.5, [1], { a: 1 }] },
  one: { const: 1 },
  yes: { const: true },
  untyped: { minimum: 1, minLength: 2, properties: { a: int } },
  unique: { type: 'array', uniqueItems: true, minItems: 1, maxItems: 3 },
  pair: { type: 'array', prefixItems: [text, int], items: false, minItems: 1 },
  row: { type: 'array', prefixItems: [text], items: int, maxItems: 3 },
  old_row: {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'array',
    items: [{ $ref: '#/definitions/a~1b' }],
    additionalItems: false,
    definitions: { 'a/b': int },
  },
  record: {
    type: 'object',
    additionalProperties: int,
    propertyNames: { maxLength: 1 },
    minProperties: 1,
  },
  extras: object({ a: text }, { additionalProperties: int }),
  nested_extras: object({ a: text }, { additionalProperties: { $ref: '#' } }),
  all_of: {
    allOf: [object({ a: int }), object({ a: { minimum: 1 }, b: text }, { required: ['a'] })],
  },
  either_field: object({ a: int, b: text }, { anyOf: [{ required: ['a'] }, { required: ['b'] }] }),
  expression: {
    oneOf: [tagged('leaf', { n: int }), tagged('not', { of: { $ref: '#' } })],
  },
  defined_union: {
    ...object({ top: { $ref: '#/$defs/Node' } }),
    $defs: {
      Node: { oneOf: [{ $ref: '#/$defs/Leaf' }, { $ref: '#/$defs/Pair' }] },
      Leaf: tagged('leaf', {}),
      Pair: tagged('pair', { left: { $ref: '#/$defs/Node' } }),
    },
  },
  linked: object({ next: { anyOf: [{ $ref: '#' }, { type: 'null' }] }, n: int }),
  nothing: false,
  anything: true,
  ...Object.fromEntries(
    Object.entries({
      tree: Tree,
      json: z.object({ value: z.json() }),
      by_enum: z.record(z.enum(['a', 'b']), z.int()),
      tuple: z.tuple([z.string(), z.number().nullable()]),
    }).map(([name, schema]) => [name, toJsonSchema(schema, 'input', name)]),
  ),
}

/** Each has a rule that the models leave to the gateway. */
export const LOOSE = {
  not: { ...int, not: { const: 1 } },
  format: { ...text, format: 'email' },
  letters: { ...text, pattern: '^\\p{L}+$' },
  overlap: { oneOf: [int, { type: 'number', minimum: 1 }] },
  patterned: { type: 'object', patternProperties: { '^a': int }, additionalProperties: false },
  anchor: object({ a: { $ref: '#it' } }, { $defs: { it: { $anchor: 'it', ...int } } }),
}

export const contractOf = (schemas) =>
  ({
    agent_id: 'cases',
    version: HOSTILE,
    description: HOSTILE,
    actions: Object.fromEntries(
      Object.entries(schemas).map(([name, output]) => [name, { description: HOSTILE, output }]),
    ),
  }) as any

export function seeded(seed: number) {
  const next = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32
  return {
    chance: (odds: number) => next() < odds,
    pick: (from) => from[Math.floor(next() * from.length)],
  }
}

const TEXTS = [
  '',
  'a',
  'b',
  'ab',
  'ac',
  '1',
  '12\n',
  '٣',
  'é',
  '😀',
  '😀😀',
  '\r',
  '\xa0',
  'a b',
  '&',
  'a@b.co',
]
const NUMBERS = [-1, 0, 1, 2, 3, 4, 0.3, 0.5, 0.25, 1e21]
const STRAYS = [
  ...TEXTS,
  ...NUMBERS,
  true,
  false,
  null,
  null,
  [],
  [1],
  [true],
  {},
  { a: 1 },
  { a: true },
]

/** A value that fits the schema, or nearly does. */
export function near(random, root, schema = root, depth = 0) {
  const { chance, pick } = random
  const within = (part) => near(random, root, part ?? true, depth + 1)
  if (typeof schema !== 'object' || depth > 7 || chance(0.08)) return pick(STRAYS)
  if (schema.$ref) {
    const keys = schema.$ref.split('/').slice(1)
    return within(keys.reduce((part, key) => part[key.replace('~1', '/')], root))
  }
  if ('const' in schema) return schema.const
  if (schema.enum) return pick(schema.enum)
  const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf
  if (branches && !schema.properties) return within(pick(branches))
  const type = pick([schema.type ?? ['string', 'number', 'object']].flat())
  if (type === 'string') return pick(TEXTS)
  if (type === 'number' || type === 'integer') return pick(NUMBERS)
  if (type === 'array') {
    const prefix = schema.prefixItems ?? (Array.isArray(schema.items) ? schema.items : [])
    return Array.from({ length: pick([0, 1, 1, 2, 2, 3, 4]) }, (_, i) =>
      within(prefix[i] ?? schema.items),
    )
  }
  if (type !== 'object') return type === 'null' ? null : chance(0.5)
  const properties = schema.properties ?? {}
  const names = [...new Set([...Object.keys(properties), ...(schema.required ?? [])])]
  const kept = names.filter((name) =>
    chance(schema.required?.includes(name) ? 0.9 : Math.min(0.6, 3 / names.length)),
  )
  if (chance(0.3)) kept.push(pick(['a', 'b', 'zz', 'from_', 'id']))
  return Object.fromEntries(
    kept.map((name) => [
      name,
      within(Object.hasOwn(properties, name) ? properties[name] : schema.additionalProperties),
    ]),
  )
}

/** A schema that combines keywords at random. */
export function anySchema(random, depth = 0) {
  const { chance, pick } = random
  const part = () => anySchema(random, depth + 1)
  const inner = () => (chance(0.15) ? { $ref: '#' } : part())
  const maybe = (keywords) => (chance(0.4) ? keywords : {})
  if (depth > 2 || (depth > 0 && chance(0.3))) {
    return pick([
      text,
      int,
      true,
      { type: ['number', 'null'], minimum: 1 },
      { enum: ['a', 1] },
      { ...text, minLength: 2 },
    ])
  }
  return pick([
    () =>
      object(
        { a: inner(), from: inner() },
        { ...maybe({ required: ['a'] }), ...maybe({ additionalProperties: pick([false, int]) }) },
      ),
    () => ({ type: 'object', additionalProperties: inner() }),
    () => ({
      type: 'array',
      items: inner(),
      ...maybe({ prefixItems: [inner()] }),
      ...maybe({ minItems: 1 }),
      ...maybe({ uniqueItems: true }),
    }),
    () => ({ anyOf: [part(), part()] }),
    () => ({ allOf: [part(), part()] }),
  ])()
}
