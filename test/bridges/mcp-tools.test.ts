import { describe, expect, it } from 'vitest'
import { compileSchema } from '../../src/protocol/validator.js'
import { startGateway, withTestDefaults } from '../support/gateway.js'
import { downAgent, echo, rawAgent } from '../support/raw-agent.js'
import { REVISIONS, textOf } from './mcp-clients.js'

const $schema = 'http://json-schema.org/draft-07/schema#'
const text = { type: 'string' }
const holding = (a: unknown, more?: object) => ({ type: 'object', properties: { a }, ...more })
const contractOf = (actions: object) => ({ agent_id: 'worker', version: '1.0.0', actions })

/** A schema, a value that fits it, and one that does not. */
const OBJECTS = {
  draft_07: [
    holding(
      { items: [{ $ref: '#/definitions/t' }], additionalItems: false },
      { $schema, definitions: { t: text } },
    ),
    { a: ['x'] },
    { a: ['x', 'y'] },
  ],
  alias: [{ $ref: '#/$defs/it', $defs: { it: holding(text) } }, { a: 'x' }, { a: 1 }],
  recursive: [{ anyOf: [text, holding({ $ref: '#' })] }, { a: { a: 'x' } }, { a: { a: 1 } }],
  id_one: [holding(text, { $id: 'https://example.com/same' }), { a: 'x' }, { a: 1 }],
  id_two: [holding({ type: 'number' }, { $id: 'https://example.com/same' }), { a: 1 }, { a: 'x' }],
  booleans: [{ type: 'object', properties: { a: true, b: false } }, { a: 1 }, { b: 1 }],
  loose_pattern: [holding({ pattern: '^\\_$' }), { a: '_' }, { a: 'x' }],
}
const OTHERS = {
  list: [{ type: 'array', items: { $ref: '#/$defs/t' }, $defs: { t: text } }, ['x']],
  word: [text, ''],
  nothing: [{ type: 'null' }, null],
}

describe.each(REVISIONS)('the tools of MCP $revision', ({ revision, connect }) => {
  const isModern = revision === '2026-07-28'

  it('have schemas that the client takes, with their meaning kept', async () => {
    const cases = Object.entries({ ...OBJECTS, ...OTHERS })
    const actions = cases.map(([name, [schema]]) => [
      name,
      { input: name in OBJECTS ? schema : undefined, output: schema },
    ])
    const results = Object.fromEntries(cases.map(([name, [, good]]) => [name, good]))
    const agent = await rawAgent(
      (attempt) => attempt.begin().complete(results[attempt.request.action]),
      contractOf(Object.fromEntries(actions)),
    )
    const gateway = await startGateway({ bridges: ['mcp'], agents: { worker: agent.config } })
    const mcp = await connect(gateway.url)
    const tools = await mcp.list()
    expect(JSON.stringify(tools)).not.toMatch(/draft-07|\$id/)

    for (const [action, [, good, bad]] of cases) {
      const { name, inputSchema, outputSchema } = tools.find((one) => one.name.endsWith(action))
      expect(outputSchema, action).toBeDefined()
      if (bad) {
        expect(compileSchema(inputSchema)(good), action).toBeUndefined()
        expect(compileSchema(inputSchema)(bad), action).toBeDefined()
      }
      const isWrapped = !isModern && (!bad || action === 'recursive')
      const { structuredContent } = await mcp.call(bad ? good : {}, {}, name)
      expect(structuredContent, action).toEqual(isWrapped ? { result: good } : good)
    }
    expect(tools.find(({ name }) => name === 'worker__alias').inputSchema.properties.a).toEqual(
      text,
    )
  })

  it('list a union or an intersection as one object, and still enforce it', async () => {
    const shape = (kind: string, size: string) => ({
      type: 'object',
      properties: { kind: { const: kind }, [size]: { type: 'number' } },
      required: ['kind', size],
    })
    const [circle, square] = [shape('circle', 'radius'), shape('square', 'side')]
    const inputs = {
      work: { oneOf: [circle, square] },
      by_reference: { $defs: { circle }, anyOf: [{ $ref: '#/$defs/circle' }, square] },
      by_place: {
        type: 'object',
        anyOf: [circle, square],
        properties: { inner: { $ref: '#/anyOf/1' } },
      },
      both: { allOf: [{ oneOf: [circle, square] }, holding(text)] },
    }
    const actions = Object.entries(inputs).map(([name, input]) => [name, { input }])
    const agent = await rawAgent(echo, contractOf(Object.fromEntries(actions)))
    const gateway = await startGateway({ bridges: ['mcp'], agents: { worker: agent.config } })
    const mcp = await connect(gateway.url)
    const tools = await mcp.list()
    expect(tools).toHaveLength(4)
    for (const { name, inputSchema } of tools) {
      expect(Object.keys(inputSchema).join(), name).not.toMatch(/oneOf|anyOf|allOf/)
      expect(inputSchema.required, name).toEqual(['kind'])
      expect(inputSchema.description).toContain('{ kind: "circle", radius } or { kind: "square"')
      const validate = compileSchema(inputSchema)
      expect(validate({ kind: 'circle', radius: 1 }), name).toBeUndefined()
      expect(validate({ kind: 'square', side: 1 }), name).toBeUndefined()
      expect(validate({ kind: 'blob' }), name).toBeDefined()
    }
    expect((await mcp.call({ kind: 'circle', side: 1 })).isError).toBe(true)
    expect(agent.attempts).toHaveLength(0)
  })

  it('ask for a nullable field as an optional one', async () => {
    const nullable = { anyOf: [text, { type: 'null' }], default: null }
    const properties = { a: nullable, b: { type: ['number', 'null'] }, c: nullable }
    const agent = await rawAgent((attempt) =>
      attempt.begin().ask('q1', { type: 'object', properties, required: ['b'] }),
    )
    const gateway = await startGateway({ bridges: ['mcp'], agents: { worker: agent.config } })
    let form: any
    const mcp = await connect(gateway.url, {
      elicit: (params) => ((form = params), { action: 'accept', content: { a: 'x' } }),
    })
    const called = mcp.call()
    await expect.poll(() => agent.answers[0]?.value).toEqual({ a: 'x', b: null })
    expect(form.requestedSchema.properties).toEqual({ a: text, b: { type: 'number' }, c: text })
    agent.attempts[0].complete(1)
    await called
  })

  it('leave out a name that is ambiguous or too long, and say so once', async () => {
    const a = await rawAgent(echo, contractOf({ b__c: {}, d: {}, ['e'.repeat(128)]: {} }))
    const a__b = await rawAgent(echo, contractOf({ c: {}, f: {} }))
    const agents = { a: a.config, a__b: a__b.config }
    const gateway = await startGateway({ bridges: ['mcp'], agents })
    const mcp = await connect(gateway.url)
    await mcp.list()
    expect((await mcp.list()).map(({ name }) => name)).toEqual(['a__d', 'a__b__f'])
    expect(gateway.logs.filter(({ msg }) => msg.includes('is not listed'))).toHaveLength(2)
    await expect(mcp.call({}, {}, 'a__b__c')).rejects.toThrow('"b__c" of "a" or "c" of "a__b"')
    await mcp.call({}, {}, 'a__b__f')
    expect([a.attempts.length, a__b.attempts.length]).toEqual([0, 1])
  })

  it('follow a reload, and reach an agent whose contract is not known', async () => {
    const down = await downAgent()
    const gateway = await startGateway({ bridges: ['mcp'], agents: { worker: down.config } })
    const mcp = await connect(gateway.url)
    expect(await mcp.list()).toEqual([])
    await down.comeUp()
    expect(textOf(await mcp.call({ a: 1 }))).toBe('{"a":1}')

    const agents = { other: (await rawAgent()).config }
    await gateway.instance.reload(withTestDefaults({ bridges: ['mcp'], agents }, gateway.folder))
    expect((await mcp.list()).map(({ name }) => name)).toEqual(['other__work'])
  })
})
