import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { z as older } from 'zod-4.4'
import { CompiledContract } from '../../src/protocol/compiled-contract.js'
import { defineContract } from '../../src/protocol/index.js'

const define = (act) => defineContract({ agent_id: 'demo', version: '1.0.0', actions: { act } })

/** The action as a gateway enforces it, after the contract has crossed the wire. */
const enforce = (act) =>
  new CompiledContract(JSON.parse(JSON.stringify(define(act)))).action('act')!
const inputOf = (input) => enforce({ input }).input
const paths = (details) => details?.map(({ path }) => path)

it('is the wire contract, and nothing more, when written as JSON', () => {
  const contract = define({ idempotent: true, input: z.object({ text: z.string() }) })
  expect(JSON.parse(JSON.stringify(contract))).toEqual({
    agent_id: 'demo',
    version: '1.0.0',
    actions: {
      act: {
        idempotent: true,
        input: {
          type: 'object',
          properties: { text: { type: 'string' } },
          required: ['text'],
          additionalProperties: false,
        },
      },
    },
  })
})

it('refuses the schemas of an older Zod, which would let a Date through', () => {
  expect(() => define({ input: older.object({ when: older.date() }) })).toThrow(
    'contract/actions/act/input was made with Zod 4.4, and a contract needs 4.6 or later. Run: npm install zod@^4.6',
  )
})

describe('inputs are closed', () => {
  const a = z.object({ a: z.string() })
  const b = z.object({ b: z.number() })
  const tree = z.object({
    name: z.string(),
    get children() {
      return z.array(tree).optional()
    },
  })
  const shapes = z.discriminatedUnion('kind', [
    a.extend({ kind: z.literal('a') }),
    b.extend({ kind: z.literal('b') }),
  ])

  it('names the field that was meant', () => {
    expect(inputOf(z.object({ max_length: z.number().optional() }))({ maxLength: 1 })).toEqual([
      { path: '/maxLength', message: 'is not a known field (the nearest is "max_length")' },
    ])
  })

  it.each([
    ['an object', a, { a: '' }],
    ['a described object', a.describe('Some text'), { a: '' }],
    ['a named object', a.meta({ id: 'Named' }), { a: '' }],
    ['a named, described object', a.meta({ id: 'Both' }).describe('Some text'), { a: '' }],
    ['a refined object', a.refine(() => true), { a: '' }],
    ['a transformed object', a.transform((value) => value.a), { a: '' }],
    ['a nullable object', a.nullable(), { a: '' }],
    ['an object with a default', a.default({ a: '' }), { a: '' }],
    ['a lazy object', z.lazy(() => a), { a: '' }],
    ['a union', z.union([a, b]), { b: 1 }],
    ['a discriminated union', shapes, { kind: 'b', b: 1 }],
    ['an intersection', a.and(b), { a: '', b: 1 }],
    ['an intersection of three', a.and(b).and(z.object({ c: z.null() })), { a: '', b: 1, c: null }],
    [
      'an intersection with a union',
      shapes.and(z.object({ c: z.null() })),
      { kind: 'b', b: 1, c: null },
    ],
    ['a recursive object', tree, { name: '', children: [{ name: '' }] }],
  ])('in %s', (_name, schema, good) => {
    const validate = inputOf(z.object({ list: z.array(schema) }))
    expect(validate({ list: [good] })).toBeUndefined()
    expect(paths(validate({ list: [{ ...good, extra: 1 }] }))).toContain('/list/0/extra')
  })

  it('at every level of a recursion', () => {
    const value = { name: '', children: [{ name: '', children: [{ name: '', extra: 1 }] }] }
    expect(paths(inputOf(tree)(value))).toEqual(['/children/0/children/0/extra'])
  })

  it.each([
    ['described', a.describe('A').and(b.describe('B'))],
    ['named', a.meta({ id: 'A' }).and(b)],
    ['recursive', tree.and(b)],
    ['record', a.and(z.record(z.string(), z.string()))],
  ])('so an intersection with a %s side, which no input could fit, is refused', (_name, both) => {
    expect(() => define({ input: z.object({ both }) })).toThrow('input/both is an intersection')
  })

  it('unless the author opens them', () => {
    expect(inputOf(z.looseObject({}))({ extra: 1 })).toBeUndefined()
    expect(inputOf(a.and(z.looseObject({})))({ a: '', extra: 1 })).toBeUndefined()
    expect(paths(inputOf(z.object({}).catchall(z.string()))({ x: '', y: 1 }))).toEqual(['/y'])
  })
})

describe('outputs and events', () => {
  const schema = z.object({ inner: z.object({ count: z.number() }) })
  const action = enforce({ output: schema, events: { counted: schema } })

  it.each([
    ['an output', action.output],
    ['an event', action.events.get('counted')!],
  ])('%s may gain fields, and not lose them', (_name, validate) => {
    expect(validate({ inner: { count: 1, extra: 1 }, extra: 1 })).toBeUndefined()
    expect(validate({ inner: {} })).toEqual([{ path: '/inner/count', message: 'is required' }])
  })

  it('are closed by z.strictObject', () => {
    expect(paths(enforce({ output: z.strictObject({}) }).output({ x: 1 }))).toEqual(['/x'])
  })
})

describe('the gateway accepts what Zod accepts', () => {
  it.each([
    ['a default, left out', z.number().default(1), undefined],
    ['a transform, by its input', z.string().transform((text) => new Date(text)), '2024-06-15'],
    ['a pattern that ignores case', z.string().regex(/^abc$/i), 'ABC'],
    ['a pattern with a loose escape', z.string().regex(new RegExp('^a\\_b$')), 'a_b'],
    ['a prefix', z.string().startsWith('a.'), 'a.\nb'],
    ['a substring after a newline', z.string().includes('b'), 'a\nb'],
    ['a suffix after a newline', z.string().endsWith('b'), 'a\nb'],
    ['a time with no zone', z.iso.datetime({ local: true }), '2024-06-15T14:22:33'],
    ['a time with no seconds', z.iso.datetime({ precision: -1 }), '2024-06-15T14:22Z'],
    ['a time of day', z.iso.time(), '14:22'],
    ['an address in Chinese', z.url(), 'https://example.com/合同.pdf'],
    ['a multiple of a cent', z.number().multipleOf(0.01), 19.99],
    ['a tuple', z.tuple([z.string(), z.number()]), ['', 1]],
    ['a large multiple of a cent', z.number().multipleOf(0.01), 1234567.89],
    ['an address to trim', z.string().trim().email(), ' ada@example.com '],
    ['a number to coerce', z.coerce.number(), '42'],
    [
      'a named, described object',
      z.object({ a: z.int() }).meta({ id: 'A' }).describe('A'),
      { a: 1 },
    ],
    ['a value to preprocess', z.preprocess(Number, z.number()), '1'],
    ['a value to catch', z.number().catch(0), 'none'],
    ['a duration with a fraction', z.iso.duration(), 'PT1.5S'],
    ['IPv4 within IPv6', z.ipv6(), '::ffff:1.2.3.4'],
    ['a pattern that counts an emoji as two', z.string().regex(/^.{2}$/), '😀'],
    ['any JSON', z.json(), { a: [1, null] }],
  ])('%s', (_name, field, value) => {
    expect(field.safeParse(value).success).toBe(true)
    expect(inputOf(z.object({ field }))({ field: value })).toBeUndefined()
  })

  it.each([
    [z.string().trim().min(1).max(9), { type: 'string', minLength: 1 }],
    [z.string().max(9).trim(), { type: 'string', maxLength: 9 }],
    [z.string().toLowerCase().max(9), { type: 'string', maxLength: 9 }],
    [z.string().trim().regex(/^\d+$/), { type: 'string', pattern: '^\\s*\\d+\\s*$' }],
    [z.string().regex(/a/i).regex(/b/), { type: 'string', pattern: 'b' }],
    [z.string().regex(/^[^@]+@[^@]+$/), { type: 'string', pattern: '^[^@]+@[^@]+$' }],
    [
      z.coerce.number().min(1),
      { type: ['number', 'string', 'boolean', 'null', 'array'], minimum: 1 },
    ],
    [
      z.preprocess(Number, z.number()).describe('N'),
      { description: 'N', anyOf: [{ type: 'number' }, {}] },
    ],
  ])('and publishes what is sure to hold (%#)', (field, published) => {
    const { input } = define({ input: z.object({ field }) }).actions.act
    expect(input).toHaveProperty('properties.field', published)
  })

  it('and still refuses what is not an address or a time', () => {
    const validate = inputOf(z.object({ url: z.url(), at: z.iso.datetime() }))
    expect(new Set(paths(validate({ url: 'nowhere', at: 'noon' })))).toEqual(
      new Set(['/url', '/at']),
    )
  })
})

describe('refuses at once', () => {
  it.each([
    ['a Date', z.date()],
    ['a coerced Date', z.coerce.date()],
    ['a BigInt', z.bigint()],
    ['a Map', z.map(z.string(), z.string())],
    ['a Set', z.set(z.string())],
    ['a symbol', z.symbol()],
    ['a function', z.function()],
    ['NaN', z.nan()],
    ['a class', z.instanceof(URL)],
    ['a File', z.file()],
  ])('%s, by path', (_name, field) => {
    const schema = z.object({ outer: z.object({ field }) })
    expect(() => define({ input: schema })).toThrow('actions/act/input/outer/field cannot travel')
    expect(() => define({ output: schema })).toThrow('actions/act/output/outer/field cannot')
    expect(() => define({ events: { tick: schema } })).toThrow('events/tick/outer/field cannot')
  })

  it.each([
    [{ input: z.object({ at: z.date() }) }, 'Use z.iso.datetime()'],
    [{ input: z.object({ properties: z.date() }) }, 'act/input/properties cannot travel'],
    [{ input: z.string() }, 'act/input must describe an object'],
    [{ input: { text: z.string() } }, 'act/input must be a Zod 4 schema'],
    [{ events: { tick: null } }, 'act/events/tick must be a Zod 4 schema'],
    [{ events: { progress: z.object({}) } }, 'events/progress is an event name that the protocol'],
    [{ events: { paperclip_x: z.object({}) } }, 'events/paperclip_x is an event name that'],
    [{ events: { parsingPage: z.object({}) } }, 'events/parsingPage must be lower-case'],
    [{ timeoutMs: 5 }, 'timeoutMs is not a known field (the nearest is "timeout_ms")'],
    [{ timeout_ms: 86_400_001 }, 'timeout_ms must be at most 86400000'],
  ])('a faulty action, saying why (%#)', (action, message) => {
    expect(() => define(action)).toThrow(message)
  })

  it('a name that breaks the rules', () => {
    expect(() => defineContract({ agent_id: 'My Agent', version: '1', actions: {} })).toThrow(
      'contract/agent_id must be lower-case',
    )
  })
})
