import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { chatAction } from '../../src/protocol/chat-action.js'
import { defineContract } from '../../src/protocol/define-contract.js'
import { file } from '../../src/protocol/files.js'
import { diffContracts } from '../../src/tooling/diff/index.js'

const plain = (act: object) => ({ agent_id: 'a', version: '1', actions: { act } })
function said(older: any, newer: any, strict = false) {
  const { breaking, warnings } = diffContracts(older, newer, strict)
  const text = ({ path, message }: any) => `${path.replace(/^\/actions\/act\/?/, '')} ${message}`
  return [...breaking.map(text), ...warnings.map((warning) => `? ${text(warning)}`)]
}
const json = (part: string, older: unknown, newer: unknown, strict = false) =>
  said(plain({ [part]: older }), plain({ [part]: newer }), strict)
const zod = (part: string, older: z.ZodType, newer: z.ZodType) => {
  const contract = (v: z.ZodType) => defineContract(plain({ [part]: z.object({ v }) }))
  return said(contract(older), contract(newer))
}

const text = z.string()
const pet = (kind: string, shape = {}) => z.object({ kind: z.literal(kind), ...shape })
const pets = (...kinds: any[]) => z.discriminatedUnion('kind', kinds as any)
const tree = (label: z.ZodType) => {
  const node: z.ZodType = z.object({ label, children: z.lazy(() => z.array(node)) })
  return node
}

// A narrow schema, a wider one, and what is said when an input narrows and when an output widens.
// prettier-ignore
const WIDENINGS: [z.ZodType, z.ZodType, string, string][] = [
  [text, text.nullable(), 'v no longer accepts null', 'v may now be null'],
  [text, text.optional(), 'v is now required', 'v may now be absent'],
  [z.int(), z.number(), 'v no longer accepts a fraction', 'v may now be a fraction'],
  [text, z.union([text, z.number()]), 'v no longer accepts a number', 'v may now be a number'],
  [z.enum(['a']), z.enum(['a', 'b', 'c']), 'v no longer accepts "b" or "c"', 'v may now be "b" or "c"'],
  [z.enum(['ab', 'c']), text.max(2), 'v must now be "ab" or "c"', 'v is no longer sure to be "ab" or "c"'],
  [z.number().gt(0), z.number().min(0), 'v must now be above 0', 'v is no longer sure to be above 0'],
  [z.int().max(5), z.int().max(9), 'v must now be at most 5', 'v is no longer sure to be at most 5'],
  [text.min(1), text, 'v must now have at least 1 character', 'v is no longer sure to have at least 1 character'],
  [text.regex(/^a/), text, 'v must now match /^a/', 'v is no longer sure to match /^a/'],
  [z.array(text), z.array(text.nullable()), 'v/* no longer accepts null', 'v/* may now be null'],
  [z.tuple([text, text]), z.tuple([text, text.nullable()]), 'v/1 no longer accepts null', 'v/1 may now be null'],
  [z.tuple([text]), z.array(text).min(1), 'v must now have at most 1 item', 'v is no longer sure to have at most 1 item'],
  [z.record(text, text), z.record(text, text.nullable()), 'v/* no longer accepts null', 'v/* may now be null'],
  [z.record(text.max(3), text), z.record(text, text), 'v has a key that must now have at most 3 characters', 'v has a key that is no longer sure to have at most 3 characters'],
  [pets(pet('cat'), pet('dog')), pets(pet('dog'), pet('cat'), pet('eel')), 'v no longer accepts an object whose "kind" is "eel"', 'v may now be an object whose "kind" is "eel"'],
  [pets(pet('cat'), pet('dog', { name: text })), pets(pet('cat'), pet('dog', { name: text.nullable() })), 'v/name no longer accepts null', 'v/name may now be null'],
  [tree(text), tree(text.nullable()), 'v/label no longer accepts null', 'v/label may now be null'],
]

it.each(WIDENINGS)('judges each direction of %#', (narrow, wide, input, output) => {
  expect(zod('input', narrow, wide)).toEqual([])
  expect(zod('output', wide, narrow)).toEqual([])
  expect(zod('input', wide, narrow)).toEqual([`input/${input}`])
  expect(zod('output', narrow, wide)).toEqual([`output/${output}`])
})

describe('fields', () => {
  const [a, b] = [z.object({ a: text }), z.object({ a: text, b: text })]
  const maybe = a.extend({ b: text.optional() })
  const open = (properties: object) => ({ type: 'object', properties })

  it('may be added to an input if optional, and to an open output', () => {
    expect(zod('input', a, maybe)).toEqual([])
    expect(zod('input', a, b)).toEqual(['input/v/b is new and required'])
    expect(zod('output', a, b)).toEqual([])
    expect(zod('output', a.strict(), b.strict())).toEqual([
      'output/v/b is new, and the old object was closed',
    ])
  })

  it('may not be removed', () => {
    expect(zod('input', maybe, a)).toEqual(['input/v/b is no longer accepted'])
    expect(zod('output', b, a)).toEqual(['output/v/b was removed'])
    expect(zod('output', maybe, a)).toEqual(['output/v/b was removed'])
  })

  it('of an open input come and go with a warning', () => {
    const [older, newer] = [open({ a: { type: 'string' } }), open({ b: { type: 'string' } })]
    const changes = [
      'input/a is no longer declared: it is still accepted, but may be ignored',
      'input/b is new in an open object: a caller that already sends it may be refused',
    ]
    expect(json('input', older, newer)).toEqual(changes.map((change) => `? ${change}`))
    expect(json('input', older, newer, true)).toEqual(changes)
  })

  it('are warned of in the branch of a union that takes them', () => {
    const text = { type: 'string' }
    const newer = { anyOf: [{ required: ['id'] }, open({ a: text, b: text })] }
    expect(json('input', open({}), newer)).toEqual([
      expect.stringContaining('? input/a is new in an open object'),
      expect.stringContaining('? input/b is new in an open object'),
    ])
  })

  it('get no such leave in a record, or when the input closes', () => {
    const record = { type: 'object', additionalProperties: true }
    expect(
      diffContracts(plain({ input: record }), plain({ input: open({ b: { type: 'string' } }) }))
        .compatible,
    ).toBe(false)
    expect(json('input', open({}), { ...open({}), additionalProperties: false })).toEqual([
      'input no longer accepts undeclared fields',
    ])
  })

  it('may have any name', () => {
    const named = (type: string) =>
      JSON.parse(`{"properties":{"__proto__":{"type":"${type}"},"title":{"type":"${type}"}}}`)
    expect(json('input', named('null'), named('string'))).toEqual([
      'input/__proto__ no longer accepts null',
      'input/title no longer accepts null',
    ])
  })
})

it('judges durability', () => {
  const durable = plain({ durable: true })
  expect(said(durable, plain({}))).toEqual([
    ' is no longer durable, so its runs in flight will fail',
  ])
  expect(said(plain({}), durable)).toEqual([
    '?  is now durable, so it needs a gateway that stores steps',
  ])
  expect(said(durable, durable)).toEqual([])
})

it('judges actions, events and idempotence', () => {
  const older = plain({ idempotent: true, events: { gone: {}, page: { required: ['n'] } } })
  expect(said(older, plain({ timeout_ms: 5, events: { page: {}, fresh: {} } }))).toEqual([
    'events/gone was removed',
    'events/page/n may now be absent',
    ' is no longer idempotent, so a repeated call may do harm',
    '? timeout_ms is now 5: a slow run may time out sooner',
  ])
  expect(said(older, { ...older, actions: {} })).toEqual([' was removed'])
  expect(said({ ...older, actions: {} }, { ...older, version: '2' })).toEqual([])
  expect(said(older, { ...older, agent_id: 'b' })).toEqual(['/agent_id changed from "a" to "b"'])
  expect(json('input', undefined, { type: 'object' })).toEqual([])
})

it('reads a draft-07 tuple as the same tuple in 2020-12', () => {
  const older = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    definitions: { 'a/b c': { type: 'string', title: 'Old' } },
    items: [{ $ref: '#/definitions/a~1b%20c' }],
    additionalItems: false,
  }
  const newer = (type: unknown) => ({ prefixItems: [{ type, default: 'x' }], items: false })
  expect(json('output', older, newer('string'))).toEqual([])
  expect(json('output', older, newer(['string', 'null']))).toEqual(['output/0 may now be null'])
})

it('calls breaking what it cannot judge, unless that part is unchanged', () => {
  const not = (value: string, maxLength: number) => ({ not: { const: value }, maxLength })
  expect(json('output', not('a', 5), not('a', 4))).toEqual([])
  const overlapping = { oneOf: [{ type: 'number' }, { type: 'integer' }] }
  for (const [older, newer] of [
    [not('a', 5), not('b', 5)],
    [overlapping, { type: 'integer' }],
    [{ $ref: '#a', $defs: { a: { $anchor: 'a', type: 'null' } } }, {}],
    [{ type: 'null' }, { allOf: Array(40).fill({ anyOf: [{ minimum: 1 }, { maximum: 1 }] }) }],
    [{ type: 'null' }, { anyOf: [{ $ref: '#' }] }],
  ]) {
    expect(json('output', older, newer)).toEqual([expect.stringContaining('cannot be judged')])
  }
})

it('visits a definition once, however many paths lead to it', () => {
  const ladder = (type: string) => {
    const to = (at: number) => ({ $ref: `#/$defs/${type}${at}` })
    const rungs = Array.from({ length: 60 }, (_, at) => [
      `${type}${at}`,
      { properties: { a: to(at + 1), b: to(at + 1), top: to(0) } },
    ])
    return { ...to(0), $defs: { ...Object.fromEntries(rungs), [`${type}60`]: { type } } }
  }
  expect(json('output', ladder('number'), ladder('integer'))).toEqual([])
  expect(json('output', ladder('integer'), ladder('number'))).toHaveLength(100)
})

it('withdraws what it proved from an assumption that failed', () => {
  const inner = { $ref: '#/$defs/inner' }
  const schema = (type: string, first: (outer: object) => object) => ({
    properties: { first: first({ $ref: '#/$defs/outer' }), second: inner },
    $defs: {
      outer: { properties: { inner, n: { type } } },
      inner: { properties: { outer: { $ref: '#/$defs/outer' } } },
    },
  })
  const older = schema('integer', (outer) => ({ anyOf: [outer, {}] }))
  const newer = schema('number', (outer) => outer)
  expect(json('output', older, newer)).toEqual(['output/second/outer/n may now be a fraction'])
})

it("compares chat actions with each other, and with an action that took only a user's text", () => {
  const chat = (options = {}) => defineContract(plain(chatAction(options)))
  const messages = z.array(z.object({ role: z.literal('user'), content: text })).min(1)
  const simple = defineContract(plain({ ...chatAction(), input: z.object({ messages }) }))
  expect(said(chat(), chat({ description: 'Chats.' }), true)).toEqual([])
  expect(diffContracts(simple as any, chat() as any).breaking).toEqual([])
  expect(said(chat(), simple)).toContainEqual(expect.stringMatching(/^input\/messages\/\*/))
})

it("takes a file's narrower bounds for a break, and wider ones for none", () => {
  const narrow = file({ types: ['image/png', 'application/pdf'], max_bytes: 10 })
  const wide = file({ types: ['application/pdf', 'image/*'], max_bytes: 20 })
  expect([...zod('input', narrow, wide), ...zod('input', wide, file())]).toEqual([])
  expect(zod('input', wide, narrow)).toEqual([
    expect.stringMatching(/type .*be image\/png or application\/pdf/),
    expect.stringMatching(/size .*at most 10/),
  ])
  expect(zod('output', wide, narrow)).toEqual([])
  expect(zod('output', narrow, wide)).toHaveLength(2)
})
