import { describe, expect, it, vi } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { KINDS } from './mcp-servers.js'
import { MCP_LINKS, mcpReplies, scriptedHttp } from './scripted-mcp.js'

vi.setConfig({ testTimeout: 60_000 })

const start = (settings: object) =>
  startGateway({ agents: { worker: { type: 'mcp', retry: { base_delay_ms: 0 }, ...settings } } })
const DONE = '{"content":[{"type":"text","text":"done"}]}'

describe.each(MCP_LINKS)('a careless server, over %s', (_, link) => {
  it('loses no tool to the slips of another', async () => {
    const tools = [
      { name: 'work', inputSchema: { properties: { n: { type: 'number' } }, required: null } },
      { name: 'bare', description: null, annotations: { readOnlyHint: 'yes' } },
      { name: 'list', inputSchema: {}, outputSchema: { type: 'array' } },
      { description: 'It has no name.' },
    ]
    const call = '{"content":[{"type":"text","text":"done","annotations":null}],"isError":null}'
    const gateway = await start(
      await link(mcpReplies(call, JSON.stringify({ tools, nextCursor: null }))),
    )
    expect((await gateway.call({ input: { n: 1 } })).data.text).toBe('done')
    expect((await gateway.call({ input: { n: 'a' } })).code).toBe('invalid_payload')
    const { actions } = (await gateway.get('/agents')).body.agents[0]
    expect(Object.keys(actions)).toEqual(['work', 'bare', 'list'])
    expect(actions.bare.idempotent).toBe(false)
  })
})

it.each(KINDS)('asks the optional fields of a form from $name', async (kind) => {
  const nullable = (type: string) => ({ anyOf: [{ type }, { type: 'null' }], default: null })
  const properties = {
    name: nullable('string'),
    age: nullable('integer'),
    tags: { type: 'array', items: { type: 'string' } },
  }
  const form = { type: 'object', properties, required: ['name'] }
  const gateway = await start((await kind.start()).config)
  const stream = await gateway.stream({ input: { behaviour: 'form', form } })
  const { paperclip_id, payload } = await stream.until('input_required')
  const answer = (value: object) => gateway.answer(paperclip_id, value, payload.question_id)
  for (const bad of [{ name: null }, { name: 'Ada', age: 'old' }]) {
    expect((await answer(bad)).code).toBe('invalid_payload')
  }
  await answer({ name: 'Ada', age: null, tags: ['a'] })
  expect((await stream.until('completed')).payload.data.text).toBe('{"name":"Ada","tags":["a"]}')
})

describe('HTTP 400', () => {
  const count = (requests: any[], method: string) =>
    requests.filter(({ body }) => body?.method === method).length

  it('for one call is final, and keeps the session', async () => {
    const statusOf = (method: string) => (method === 'tools/call' ? 400 : 200)
    const { url, requests } = await scriptedHttp(mcpReplies(DONE), { statusOf })
    expect((await (await start({ url })).call()).code).toBe('rejected')
    expect([count(requests, 'tools/call'), count(requests, 'initialize')]).toEqual([1, 1])
  })

  it('for a ping too is a forgotten session', async () => {
    let known = false
    const statusOf = (method: string) => {
      known ||= method === 'initialize'
      return known ? 200 : 400
    }
    const { url, requests } = await scriptedHttp(mcpReplies(DONE), { statusOf })
    const gateway = await start({ url })
    known = false
    expect((await gateway.call()).data.text).toBe('done')
    expect(count(requests, 'initialize')).toBe(2)
  })
})

it('takes a result of very many blocks', async () => {
  const content = Array(20_000).fill({ type: 'text', text: 'a' })
  const { url } = await scriptedHttp(mcpReplies(JSON.stringify({ content })))
  expect((await (await start({ url })).call()).data.content).toHaveLength(20_000)
})
