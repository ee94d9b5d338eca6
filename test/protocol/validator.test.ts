import { describe, expect, it } from 'vitest'
import { CompiledContract } from '../../src/protocol/compiled-contract.js'
import { compileSchema } from '../../src/protocol/validator.js'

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
