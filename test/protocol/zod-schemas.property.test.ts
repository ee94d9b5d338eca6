/** For a longer run: ZOD_RUNS=20000 npx vitest run test/protocol/zod-schemas.property.test.ts */
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { toJsonSchema } from '../../src/protocol/define-contract.js'
import { findNonJson } from '../../src/protocol/json.js'
import { compileSchema } from '../../src/protocol/validator.js'

const RUNS = Number(process.env.ZOD_RUNS ?? 400)

// prettier-ignore
const TEXTS = [
  '', ' ', 'a', 'ab', 'AB', ' ab ', 'abc', 'a b', 'a\nb', '\nab', 'ß', 'İ', '😀', '😀a', 'e\u0301', '42',
  ' 7 ', 'true', 'ada@example.com', ' Ada@Example.com ', 'ada@b-.com', 'äda@example.com', 'PT1.5S',
  'https://example.com/a', ' https://münchen.de\u00a0', 'ht\ntp://a.b', '::ffff:1.2.3.4', '::1.2.3.4/64',
  '2026-03-04', '2026-03-04T05:06:07Z', '2026-03-04T05:06', 'QUJD', 'example.com.', '1.2.3.4',
  'F47AC10B-58CC-4372-A567-0E02B2C3D479', 'ffffffff-ffff-ffff-ffff-ffffffffffff',
]
const NUMBERS = [0, 1, -1, 2, 3, 0.3, 2.03, 42, 1234567.89, 98765432109.87, -0.5]
const ANYTHING = [...TEXTS, ...NUMBERS, true, false, null, [], [1], ['a', 'a', 'a'], {}, { a: 1 }]

/** Schemas are generated as source text, so that a failure can be read and pasted. */
const list = (text: string) => fc.constantFrom(...text.trim().split(/\s*[;\n]\s*/))
const chain = (bases: string, steps: string, values: unknown[]) =>
  fc
    .tuple(list(bases), fc.array(list(steps), { maxLength: 3 }))
    .map(([base, calls]) => ({ code: base + calls.join(''), values }))

const leaf = fc.oneof(
  chain(
    'z.string(); z.string(); z.coerce.string()',
    String.raw`.trim(); .trim(); .toLowerCase(); .toUpperCase(); .normalize(); .slugify(); .min(1); .min(2)
    .max(2); .length(2); .email(); .url(); .uuid(); .lowercase(); .startsWith('a'); .endsWith('b')
    .includes('b', { position: 2 }); .regex(/^[a-z]+$/); .regex(/^ab$/i); .regex(/^a.b$/s); .regex(/^b/m)
    .regex(/^.{2}$/); .regex(/^\S.*\S$/); .regex(/^a|b$/); .regex(/^(?!\s)\w+$/); .regex(/^[^@]+$/)
    .regex(/^\p{L}+$/u); .overwrite((text) => text + 'b'); .meta({ id: id() }); .describe('d')`,
    TEXTS,
  ),
  chain(
    `z.email(); z.email({ pattern: z.regexes.unicodeEmail }); z.url(); z.url({ normalize: true }); z.uuid()
    z.guid(); z.ipv4(); z.ipv6(); z.cidrv6(); z.hostname(); z.base64(); z.emoji(); z.iso.duration()
    z.iso.date(); z.iso.datetime({ local: true }); z.stringFormat('date', (text) => text.length < 3)`,
    '.trim(); .toLowerCase(); .toUpperCase(); .max(21); .min(11); .meta({ id: id() })',
    TEXTS,
  ),
  chain(
    'z.number(); z.int(); z.coerce.number()',
    `.int(); .min(1); .max(50); .positive(); .multipleOf(0.01); .multipleOf(0.07); .overwrite(Math.abs)
    .overwrite((n) => Math.round(n) - 1); .meta({ id: id() })`,
    NUMBERS,
  ),
  chain(
    `z.boolean(); z.coerce.boolean(); z.stringbool(); z.null(); z.unknown(); z.json(); z.enum(['a', 'ab'])
    z.literal([1, 'a']); z.templateLiteral(['a', z.string().max(2)]); z.string().min(3).default('')
    z.number().positive().catch(0); z.array(z.number()).min(1).default([]); z.success(z.string())
    z.string().pipe(z.coerce.number()); z.array(z.string()).overwrite((all) => [...new Set(all)]).max(1)`,
    ".describe('d')",
    ANYTHING,
  ),
)

/** Each gives a schema around `a` and `b`, and a value around theirs. No value has extra fields. */
const COMPOSITES: [string, (a, b) => unknown][] = [
  ...[
    'A.optional()',
    'A.nullable()',
    'A.readonly()',
    'A.refine(() => true)',
    "A.meta({ id: id() }).describe('d')",
    'z.lazy(() => A)',
    'z.preprocess((value) => (typeof value === "number" ? String(value) : value ?? "a"), A)',
    'z.union([A, z.number()])',
    'z.xor([A, z.string().refine((text) => text.length > 9)])',
    'z.union([A, z.null()]).catch(null)',
  ].map((code): [string, (a) => unknown] => [code, (a) => a]),
  ['z.array(A).max(2)', (a) => [a ?? null]],
  ['z.tuple([A, B])', (a, b) => (b === undefined ? [a ?? null] : [a ?? null, b])],
  ['z.object({ a: A, b: B })', (a, b) => ({ a, b })],
  ['z.strictObject({ a: A }).meta({ id: id() }).refine(() => true)', (a) => ({ a })],
  ["z.object({ a: A, b: B }).meta({ id: id() }).describe('d')", (a, b) => ({ a, b })],
  ['z.object({ a: A, b: B }).partial()', (a, b) => ({ a, b })],
  ['z.object({ a: A }).catchall(B)', (a, b) => ({ a, b })],
  ['z.object({ a: A }).and(z.object({ b: B }))', (a, b) => ({ a, b })],
  ['z.record(z.string().trim().max(1), A)', (a) => ({ ' k ': a })],
  ["z.record(z.enum(['a', 'b']), A)", (a) => ({ a })],
  ['z.record(z.coerce.number(), A)', (a) => ({ 1: a })],
  ['z.looseRecord(z.string().regex(/^a/).min(2), A)', (a, b) => ({ aa: a, a: b })],
  [
    "z.discriminatedUnion('k', [z.object({ k: z.literal(1), a: A }), z.object({ k: z.literal(2).catch(2), a: B })])",
    (a) => ({ k: 1, a }),
  ],
]

const SAMPLES = 40
const { generated } = fc.letrec<{ generated: { code: string; values: unknown[] } }>((tie) => ({
  generated: fc.oneof(
    { maxDepth: 2 },
    fc.tuple(leaf, fc.nat(999)).map(([{ code, values }, turn]) => ({
      code,
      values: Array.from({ length: SAMPLES }, (_, index) => {
        const pool = index % 8 === 7 ? [...ANYTHING, ...Array(20).fill(undefined)] : values
        return pool[(index + turn) % pool.length]
      }),
    })),
    fc
      .tuple(fc.constantFrom(...COMPOSITES), tie('generated'), tie('generated'))
      .map(([[code, around], a, b]) => ({
        code: code.replace(/\b[AB]\b/g, (name) => (name === 'A' ? a : b).code),
        values: a.values.map((value, index) => around(value, b.values[index])),
      })),
  ),
}))

let ids = 0
const build = (code: string): z.ZodType =>
  new Function('z', 'id', `return z.object({ field: ${code} })`)(z, () => `id${ids++}`)
const onTheWire = (value: unknown) => JSON.parse(JSON.stringify(value))

it.each(['input', 'output'] as const)(
  'a published %s schema refuses nothing that Zod accepts',
  { timeout: 600_000 },
  (io) => {
    let accepted = 0
    const property = fc.property(generated, ({ code, values }) => {
      const schema = build(code)
      const json = toJsonSchema(schema, io, io)
      const validate = compileSchema(json)
      for (const field of values) {
        const input = onTheWire({ field })
        const { success, data } = schema.safeParse(input)
        if (!success || findNonJson(data)) continue
        accepted++
        const value = io === 'input' ? input : onTheWire(data)
        expect(validate(value), JSON.stringify({ value, json })).toBeUndefined()
      }
    })
    fc.assert(property, { seed: 13, numRuns: RUNS })
    expect(accepted).toBeGreaterThan(RUNS * 5)
  },
)
