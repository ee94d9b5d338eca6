import { describe, expect, it } from 'vitest'
import { envelope, newId, request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { echo } from '../support/raw-agent.js'

const withInput = (json: string) => JSON.stringify(request({ input: '?' })).replace('"?"', json)
const nested = (levels: number) => '{"a":'.repeat(levels) + '1' + '}'.repeat(levels)

describe('a message that is refused', () => {
  it.each<[string, unknown, RegExp]>([
    ['text that is not JSON', '{"version":', /JSON/],
    ['an empty body', '', /./],
    ['an array', [], /./],
    ['null', 'null', /./],
    ['no payload', { version: '1.2', type: 'request' }, /payload/],
    ['a fourth field', { ...request(), extra: 1 }, /extra/],
    ['an unknown type', envelope('order', {}), /type|order/],
    ['a type that only agents send', envelope('handshake', {}), /handshake|type/],
    ['an unknown field', request({ inputs: {} }), /inputs/],
    ['an unknown field of meta', request({ meta: { timeoutMs: 1 } }), /timeoutMs/],
    ['no action', request({ action: undefined }), /action/],
    ['an agent_id in capitals', request({ agent_id: 'Worker' }), /agent_id/],
    ['an action of 129 characters', request({ action: 'a'.repeat(129) }), /action/],
    ['an input that is an array', request({ input: [] }), /input/],
    ['a malformed id', request({ paperclip_id: 'pc-1' }), /paperclip_id/],
    ['an unknown priority', request({ meta: { priority: 'urgent' } }), /priority/],
    ['a negative timeout', request({ meta: { timeout_ms: -1 } }), /timeout_ms/],
    ['a timeout above a day', request({ meta: { timeout_ms: 86_400_001 } }), /timeout_ms/],
    ['a numeric session_id', request({ context: { session_id: 1 } }), /session_id/],
    ['attempt', request({ attempt: 2 }), /attempt/],
    ['resume_after', request({ resume_after: 0 }), /resume_after/],
    ['epoch', request({ epoch: 1 }), /epoch/],
    ['paperclip_id in 1.0', request({ paperclip_id: newId() }, '1.0'), /paperclip_id/],
    ['meta in 1.0', request({ meta: {} }, '1.0'), /meta/],
    ['cancel in 1.0', envelope('cancel', { paperclip_id: newId() }, '1.0'), /cancel|type/],
    ['129 levels', withInput(nested(127)), /128/],
    ['100,000 levels', withInput(nested(100_000)), /128/],
    ['2^53 + 1', withInput('{"id":9007199254740993}'), /string/],
    ['-(2^63)', withInput('{"id":[-9223372036854775808]}'), /string/],
  ])('%s is invalid_request, and says why', async (_, body, cause) => {
    const { gateway, agent } = await startPair()
    const reply = await gateway.post(body)
    expect(reply).toMatchObject({ status: 400, code: 'invalid_request', data: null })
    expect(reply.body).toMatchObject({ type: 'response', payload: { status: 'error' } })
    expect(reply.metadata.error).toMatch(cause)
    expect(await gateway.list()).toEqual([])
    expect(agent.attempts).toEqual([])
  })

  it.each(['1.1', '2.0', '1'])('version %s is told the two that exist', async (version) => {
    const { gateway } = await startPair()
    const reply = await gateway.post(request({}, version))
    expect(reply).toMatchObject({ status: 400, code: 'unsupported_version' })
    expect(reply.body.version).toBe('1.2')
    expect(reply.metadata.error).toMatch(/1\.0.*1\.2/)
  })

  it('is answered in its own version', async () => {
    const { gateway } = await startPair()
    expect((await gateway.post(request({ extra: 1 }, '1.0'))).body.version).toBe('1.0')
  })

  it.each([
    [{ agent_id: 'wroker' }, 'worker'],
    [{ action: 'wrok' }, 'work'],
    [{ action: 'constructor' }, 'constructor'],
    [{ agent_id: 'constructor' }, 'constructor'],
  ])('%j is tool_unavailable and names %s', async (fields, name) => {
    const { gateway } = await startPair()
    const reply = await gateway.call(fields)
    expect(reply).toMatchObject({ status: 404, code: 'tool_unavailable' })
    expect(reply.metadata.error).toMatch(new RegExp(`\\b${name}\\b`))
  })

  it.each(['text/plain', 'application/x-www-form-urlencoded'])('%s gets 415', async (type) => {
    const { gateway } = await startPair()
    const reply = await gateway.call({}, { 'content-type': type })
    expect(reply).toMatchObject({ status: 415, code: 'unsupported_media_type' })
  })

  it('an oversize request gets a 413 that fetch can read', async () => {
    const { gateway } = await startPair()
    const reply = await gateway.call({ input: { text: 'x'.repeat(12 * 2 ** 20) } })
    expect(reply).toMatchObject({ status: 413, code: 'too_large' })
    expect((await gateway.call()).status).toBe(200)
  })

  it('max_message_bytes counts bytes, to the byte', async () => {
    const body = JSON.stringify(request({ input: { text: '汉'.repeat(1000) } }))
    const paperclip = { max_message_bytes: Buffer.byteLength(body) }
    const { gateway } = await startPair((attempt) => attempt.begin().complete(), { paperclip })
    expect((await gateway.post(body)).status).toBe(200)
    expect((await gateway.post(`${body} `)).status).toBe(413)
  })
})

describe('a message that is accepted', () => {
  it.each([
    ['the largest safe integer', '{"n":9007199254740991}'],
    ['a large float', '{"n":1e+300}'],
    ['a big integer in a string', '{"n":"9007199254740993"}'],
    ['brackets in a string', JSON.stringify({ text: '['.repeat(500) })],
    ['100 levels', nested(100)],
    ['__proto__', '{"__proto__":{"admin":true},"constructor":{"prototype":{"admin":true}}}'],
    ['any text', JSON.stringify({ text: '汉字 😀 \u2028 \r\n\ndata: x \0 \ud800' })],
  ])('%s reaches the agent, the store and the caller unchanged', async (_, json) => {
    const { gateway } = await startPair(echo)
    const reply = await gateway.post(withInput(json))
    expect(JSON.stringify(reply.data)).toBe(json)
    const stored = await gateway.get(`/runs/${reply.metadata.paperclip_id}?include=input`)
    expect(JSON.stringify(stored.body.input)).toBe(json)
    expect(JSON.stringify(stored.body.response.data)).toBe(json)
    expect({}).not.toHaveProperty('admin')
  })

  it('keeps __proto__ in the context as data', async () => {
    const { gateway, agent } = await startPair()
    await gateway.call({ context: JSON.parse('{"__proto__":{"a":1}}') })
    expect(JSON.stringify(agent.attempts[0].request.context)).toContain('"__proto__":{"a":1}')
  })

  it.each(['1.0', '1.2'])('version v%s is read without its v', async (version) => {
    const { gateway } = await startPair()
    const reply = await gateway.post(request({}, `v${version}`))
    expect(reply).toMatchObject({ status: 200, body: { version } })
  })

  it('may name its charset', async () => {
    const { gateway } = await startPair()
    const reply = await gateway.call({}, { 'content-type': 'Application/JSON; charset=UTF-8' })
    expect(reply.status).toBe(200)
  })
})
