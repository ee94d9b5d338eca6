import { describe, expect, it } from 'vitest'
import { CompiledContract } from '../../src/protocol/compiled-contract.js'
import { compileRuntimeSchema, compileSchema } from '../../src/protocol/validator.js'

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#'
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema'

describe('compileSchema', () => {
  it.each([
    ['2020-12, by default', { prefixItems: [{ type: 'number' }] }],
    ['2020-12, by name', { $schema: DRAFT_2020, prefixItems: [{ type: 'number' }] }],
    ['draft-07', { $schema: DRAFT_07, items: [{ type: 'number' }] }],
    [
      'draft-07 definitions',
      {
        $schema: DRAFT_07,
        definitions: { n: { type: 'number' } },
        items: { $ref: '#/definitions/n' },
      },
    ],
  ])('reads %s', (_name, schema) => {
    const validate = compileSchema(schema)
    expect(validate([1])).toBeUndefined()
    expect(validate(['1'])).toEqual([{ path: '/0', message: 'must be a number' }])
  })

  it('allows anything for an omitted schema, and nothing for false', () => {
    expect(compileSchema(undefined)(1)).toBeUndefined()
    expect(compileSchema(false)(1)).toEqual([{ path: '', message: 'is not allowed' }])
  })

  it.each([
    ['integer', '1'],
    ['integer', 1.5],
    ['string', 1],
    ['boolean', 'true'],
    ['boolean', 0],
    ['null', ''],
    ['array', 'a'],
  ])('does not coerce to %s from %j', (type, value) => {
    expect(compileSchema({ properties: { a: { type } } })({ a: value })?.[0].path).toBe('/a')
  })

  it('neither fills in defaults nor removes fields', () => {
    const value = { extra: 1 }
    compileSchema({ properties: { a: { default: 1 } }, additionalProperties: false })(value)
    expect(value).toEqual({ extra: 1 })
  })

  describe.each(['__proto__', 'constructor', 'toString'])('treats %s as plain data', (key) => {
    const having = (value) => JSON.parse(`{"${key}":${JSON.stringify(value)}}`)

    it('where it is required', () => {
      const validate = compileSchema({ required: [key] })
      expect(validate(having(1))).toBeUndefined()
      expect(validate({})).toEqual([{ path: `/${key}`, message: 'is required' }])
    })

    it('where it is unknown', () => {
      const validate = compileSchema({ properties: { a: {} }, additionalProperties: false })
      expect(validate(having({}))?.[0].path).toBe(`/${key}`)
    })

    it('where it is declared', () => {
      const properties = having({ type: 'number' })
      const validate = compileSchema({ properties, additionalProperties: false })
      expect(validate({})).toBeUndefined()
      expect(validate(having(1))).toBeUndefined()
      expect(validate(having('1'))).toEqual([{ path: `/${key}`, message: 'must be a number' }])
    })

    it('where values are compared', () => {
      const validate = compileSchema({ uniqueItems: true })
      expect(validate([having({ a: 1 }), having({ a: 2 })])).toBeUndefined()
      expect(validate([having({ a: 1 }), having({ a: 1 })])).toHaveLength(1)
      const constant = compileSchema({ const: having({ a: 1 }), enum: [having({ a: 1 })] })
      expect(constant(having({ a: 1 }))).toBeUndefined()
      expect(constant(having({ a: 2 }))).toBeDefined()
    })
  })

  it('lists the faults of a small value, and only the first of a large one', () => {
    const validate = compileSchema({ items: { type: 'string' } })
    expect(validate([1, 'a', 2])?.map(({ path }) => path)).toEqual(['/0', '/2'])
    expect(validate(Array(100).fill(1))).toHaveLength(20)
    expect(validate(Array(100_000).fill(1))).toHaveLength(1)
  })

  it('names the values that would fit', () => {
    const validate = compileSchema({ properties: { a: { enum: [1, null] }, b: { const: 'x' } } })
    expect(validate({ a: null, b: 'x' })).toBeUndefined()
    expect(validate({ a: '1', b: ['x'] })).toEqual([
      { path: '/a', message: 'must be one of 1, null' },
      { path: '/b', message: 'must be "x"' },
    ])
  })

  it('keeps schemas with the same $id apart', () => {
    const [text, number] = ['string', 'number'].map((type) => compileSchema({ $id: 'a', type }))
    expect([text('a'), number(1)]).toEqual([undefined, undefined])
  })

  it('answers at once for a schema that says $async', () => {
    expect(compileSchema({ $async: true, type: 'string' })(1)).toHaveLength(1)
  })
})

describe('a check is bounded', () => {
  const EVIL = '^([a-zA-Z0-9]+\\s?)*$'
  const nearly = `${'a'.repeat(40)}!`
  const gaveUp = [{ path: '', message: expect.stringMatching(/^could not be checked: .*too many/) }]
  const doubling = (keyword: string) => ({
    $ref: '#/$defs/40',
    $defs: Object.fromEntries(
      Array.from({ length: 41 }, (_, level) => [
        level,
        level ? { [keyword]: Array(2).fill({ $ref: `#/$defs/${level - 1}` }) } : { type: 'string' },
      ]),
    ),
  })

  it.each([
    ['a pattern', { pattern: EVIL, maxLength: 64 }, nearly, 'must match pattern'],
    ['a lookahead', { pattern: `^(?=${EVIL})` }, nearly, 'must match pattern'],
    ['an unanchored pattern', { pattern: '.*x$' }, 'a'.repeat(1e6), 'must match pattern'],
    [
      'a key',
      { patternProperties: { [EVIL]: {} }, additionalProperties: false },
      { [nearly]: 1 },
      'is not a known',
    ],
    ['a format', { format: 'url' }, `http://${':'.repeat(1e6)} `, 'must match format'],
  ])('and exact for %s that would backtrack', (_name, schema, value, message) => {
    expect(compileSchema(schema)(value)?.[0].message).toContain(message)
  })

  it.each([
    ['a backreference', { pattern: '^(a+)+\\1$' }, nearly],
    ['anyOf that doubles', doubling('anyOf'), 1],
    ['allOf that doubles', doubling('allOf'), 'a'],
    ['a million faults', { contains: { type: 'string' } }, Array(1e6).fill(1)],
    ['a huge host', { format: 'uri' }, `http://${'合同'.repeat(1e5)}`],
    [
      'a huge key above many unions',
      { additionalProperties: { items: { anyOf: [{ type: 'string' }, { type: 'number' }] } } },
      { ['/'.repeat(1e5)]: Array(1e5).fill(1) },
    ],
  ])('and gives up on %s, saying so', (_name, schema, value) => {
    expect(compileSchema(schema)(value)).toEqual(gaveUp)
  })

  it('and the next check starts afresh', () => {
    const validate = compileSchema({ pattern: '^(a+)+\\1$' })
    expect(validate(nearly)).toEqual(gaveUp)
    expect(validate('aa')).toBeUndefined()
  })

  it('and reports what it throws', () => {
    expect(compileSchema({ $ref: '#' })(1)).toEqual([
      { path: '', message: 'could not be checked: Maximum call stack size exceeded' },
    ])
  })

  it.each([
    ['base64', { format: 'byte', maxLength: 1e7 }, 'QUJD'.repeat(2_250_000)],
    ['a path', { format: 'json-pointer' }, '/a'.repeat(4_500_000)],
    ['unique numbers', { uniqueItems: true }, Array.from({ length: 300_000 }, (_, at) => at)],
    ['addresses', { items: { format: 'uri' } }, Array(100_000).fill('http://münchen.de')],
  ])('yet passes megabytes of %s', (_name, schema, value) => {
    expect(compileSchema(schema)(value)).toBeUndefined()
  })

  it('yet tries every branch for unevaluatedProperties', () => {
    const anyOf = [{ properties: { a: {} } }, { properties: { b: {} } }]
    const validate = compileSchema({ anyOf, unevaluatedProperties: false })
    expect(validate({ a: 1, b: 1 })).toBeUndefined()
    expect(validate({ a: 1, c: 1 })?.[0].path).toBe('/c')
  })

  it('and so is compiling a schema that arrives during a run', () => {
    const oneOf = Array.from({ length: 5000 }, (_, choice) => ({ const: choice }))
    expect(() => compileRuntimeSchema({ oneOf })).toThrow('it has more than 2000 parts')
    expect(compileRuntimeSchema({ enum: oneOf.map((one) => one.const) })(4999)).toBeUndefined()
  })
})

describe('CompiledContract', () => {
  const contract = (input) =>
    new CompiledContract({ agent_id: 'demo', version: '1', actions: { parse: { input } } })

  it.each([{ type: 'text' }, { $ref: '#/$defs/missing' }, { pattern: '(' }])(
    'names the place of the faulty schema %j',
    (schema) => {
      expect(() => contract(schema)).toThrow('contract/actions/parse/input is not valid JSON')
    },
  )

  it('refuses an unknown action and bad input, each with its code', () => {
    const compiled = contract({ required: ['text'] })
    expect(compiled.refuse('parse', { text: '' })).toBeUndefined()
    expect(compiled.refuse('constructor', {})).toMatchObject({
      code: 'tool_unavailable',
      error: expect.stringContaining('the nearest is "parse"'),
    })
    expect(compiled.refuse('parse', {})).toMatchObject({
      code: 'invalid_payload',
      details: [{ path: '/text', message: 'is required' }],
    })
  })
})
