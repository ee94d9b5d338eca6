import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { tempFolder } from '../support/folder.js'
import { startGateway } from '../support/gateway.js'
import { fakeService, type Handler } from './fake-service.js'
import { SECRET } from './subject.js'

const replying =
  (body: string, status = 200, headers = {}): Handler =>
  (response) =>
    response.writeHead(status, headers).end(body)

async function start({ url = '/', ...action }: any = {}, handler = replying('{}'), agent = {}) {
  const service = await fakeService(handler)
  const actions = { work: { url: service.url + url, ...action } }
  const retry = { base_delay_ms: 0 }
  const gateway = await startGateway({
    agents: { worker: { type: 'rest', actions, retry, ...agent } },
  })
  return { gateway, requests: service.requests }
}

describe('the request', () => {
  it('maps nested fields into the body, and the result out', async () => {
    const body = { text: '$.input.text', session: { id: '$.context.user_id' } }
    const { gateway, requests } = await start(
      { method: 'POST', body, result: '$.result' },
      replying('\uFEFF{"result":{"label":"good"},"internal":1}'),
    )
    const reply = await gateway.call({ input: { text: '$.context' }, context: { user_id: 'u1' } })
    expect(reply.data).toEqual({ label: 'good' })
    expect(requests[0].body).toEqual({ text: '$.context', session: { id: 'u1' } })
    expect(requests[0].headers['content-type']).toBe('application/json')
  })

  it('keeps types and literals, omits what is missing, and lists by the form of a path', async () => {
    const body = {
      zero: '$.input.zero',
      none: '$.input.none',
      missing: '$.input.missing',
      inherited: '$.input.constructor',
      ids: '$.input.rows[*].id',
      literals: ['$5', '$$.x', 7, '$.input.missing'],
    }
    const { gateway, requests } = await start({ body })
    await gateway.call({ input: { zero: 0, none: null, rows: [{ id: 1 }] } })
    expect(requests[0].body).toEqual({
      zero: 0,
      none: null,
      ids: [1],
      literals: ['$5', '$.x', 7, null],
    })
  })

  it('sends the input when nothing is mapped', async () => {
    const { gateway, requests } = await start()
    const input = JSON.parse('{"a":1,"__proto__":{"b":2}}')
    await gateway.call({ input })
    expect(JSON.stringify(requests[0].body)).toBe(JSON.stringify(input))
  })

  it('offers no scope token for the service to echo', async () => {
    const { gateway, requests } = await start({ body: '$' })
    await gateway.call()
    expect(requests[0].body.context).toHaveProperty('request_ip')
    expect(JSON.stringify(requests[0])).not.toMatch(/scope_token|gateway_url/)
  })

  const mapped = {
    url: '/items/{id}/view?v=1',
    method: 'GET',
    path: { id: '$.input.id' },
    query: { q: '$.input.q', limit: 5 },
    headers: { 'X-Note': '$.input.note' },
  }

  it('encodes values into the path, query and headers', async () => {
    const { gateway, requests } = await start(mapped, undefined, { headers: { 'X-Key': 'k' } })
    await gateway.call({ input: { id: '%2e%2e?a#b é{id}', q: ['a&b=c', 2], note: 'hi' } })
    await gateway.call({ input: { id: 7, q: null } })
    expect(requests).toMatchObject([
      {
        method: 'GET',
        url: '/items/%252e%252e%3Fa%23b%20%C3%A9%7Bid%7D/view?v=1&q=a%26b%3Dc&q=2&limit=5',
        headers: { 'x-note': 'hi', 'x-key': 'k' },
        body: undefined,
      },
      { url: '/items/7/view?v=1&limit=5' },
    ])
  })

  it('refuses a value that could leave its place, and sends nothing', async () => {
    const { gateway, requests } = await start(mapped)
    const ids = ['.', '..', '', '../admin', 'a/b', 'a\\b', 'a\0', '\ud800', {}, null, undefined]
    const notes = ['a\r\nX-Admin: 1', 'a\n', '中', ['a']]
    for (const input of [
      ...ids.map((id) => ({ id })),
      ...notes.map((note) => ({ id: 1, note })),
      { id: 1, q: { a: 1 } },
    ]) {
      const { code, metadata } = await gateway.call({ input })
      expect(code, JSON.stringify(input)).toBe('invalid_payload')
      expect(metadata.error).toContain(`$.input.${Object.keys(input).at(-1)}`)
    }
    expect(requests).toEqual([])
  })

  it('refuses values that together make ".."', async () => {
    const path = { name: '$.input.name', type: '$.input.type' }
    const { gateway } = await start({ url: '/files/{name}.{type}', path })
    expect((await gateway.call({ input: { name: '.', type: '' } })).code).toBe('invalid_payload')
  })
})

describe('the reply', () => {
  it('may be reshaped, or empty', async () => {
    const shaped = await start({ result: { top: '$[0].label' } }, replying('[{"label":"a"}]'))
    expect((await shaped.gateway.call()).data).toEqual({ top: 'a' })
    const empty = await start({}, replying('', 204))
    expect(await empty.gateway.call()).toMatchObject({ status: 200, data: null })
  })

  it.each([
    [302, 'POST', 'interrupted', 1],
    [401, 'POST', 'rejected', 1],
    [429, 'POST', 'rejected', 3],
    [500, 'POST', 'interrupted', 1],
    [503, 'POST', 'interrupted', 1],
    [503, 'GET', 'interrupted', 3],
    [200, 'POST', 'invalid_execution_flow', 1],
  ])('%i to a %s, with text, is %s after %i attempts', async (status, method, code, attempts) => {
    const handler = replying(SECRET, status, { location: '/elsewhere' })
    const { gateway, requests } = await start({ method }, handler)
    const run = await gateway.run()
    expect(run).toMatchObject({ status: 502, code })
    expect(requests.map(({ url }) => url)).toEqual(Array(attempts).fill('/'))
    expect(JSON.stringify([run.body, run.events])).not.toContain(SECRET)
    expect(JSON.stringify(gateway.logs)).toContain(SECRET)
  })

  it.each([
    [404, { code: 'no_such_item', message: 'No such item.' }, 502, 1],
    [422, { code: 'invalid_payload' }, 400, 1],
    [409, { code: 'busy', retryable: true }, 502, 3],
    [500, { code: 'broken', retryable: true }, 502, 1],
  ])('%i is translated by error_map', async (status, entry: any, shown, attempts) => {
    const error_map = { [status]: entry }
    const { gateway, requests } = await start({}, replying(SECRET, status), { error_map })
    const error = entry.message ?? `Agent "worker" answered with HTTP ${status}.`
    expect(await gateway.call()).toMatchObject({
      status: shown,
      metadata: { code: entry.code, error },
    })
    expect(requests).toHaveLength(attempts)
  })

  it.each([
    [422, 'No stock for [hidden] at /?key=[hidden]'],
    [500, 'No stock for [hidden] at /?key=[hidden]'],
    [401, undefined],
  ])('%i is kept for an admin without the keys that it quotes', async (status, kept) => {
    const quoting: Handler = (response, { url, headers }) =>
      response.writeHead(status).end(`No stock for ${headers.authorization!.slice(7)} at ${url}`)
    const headers = { authorization: `Bearer ${SECRET}` }
    const { gateway } = await start({ query: { key: 'a/query+key' } }, quoting, { headers })
    const { attempts } = (await gateway.get(`/console/attempts/${(await gateway.run()).id}`)).body
    expect(attempts.map((note: any) => note.error_reply)).toEqual([kept])
  })

  it.each([{ result: '$.missing' }, { output: { required: ['label'] } }])(
    'is invalid_output under %j',
    async (action) => {
      const { gateway } = await start(action, replying(`{"note":"${SECRET}"}`))
      const { code, text } = await gateway.call()
      expect(code).toBe('invalid_output')
      expect(text).not.toContain(SECRET)
    },
  )
})

describe('the settings', () => {
  it('take a contract file', async () => {
    const contract = join(tempFolder(), 'contract.yaml')
    writeFileSync(
      contract,
      'version: "2"\nactions: { work: { input: { required: [a] } }, more: {} }',
    )
    const { gateway } = await start({}, undefined, { contract })
    expect((await gateway.call({ input: { a: 1 } })).metadata.agent_version).toBe('2')
    expect((await gateway.call()).code).toBe('invalid_payload')
    expect((await gateway.call({ action: 'more' })).code).toBe('tool_unavailable')
  })

  it.each([
    [{ body: { a: '$.input[' } }, /work\.body holds "\$\.input\[", which is not JSONPath/],
    [{ url: 'http://127.0.0.1/{id}' }, /needs "path: \{ id: \$\.input\.id \}"/],
    [{ url: 'http://{host}/' }, /only in its path/],
    [{ url: 'http://127.0.0.1/?q={q}' }, /only in its path/],
    [{ url: 'nowhere' }, /must be an http/],
    [{ path: { id: '$.input.id' } }, /has no \{id\}/],
    [{ method: 'GET', body: {} }, /cannot go with GET/],
    [{ input: { type: 'text' } }, /work\.input is not valid JSON Schema/],
    [{ reslt: '$' }, /the nearest is "result"/],
    [{ input: {} }, /as the agent has a contract/, 'contract.json'],
  ])('refuse %j', (action, message, contract = undefined) => {
    const actions = { work: { url: 'http://127.0.0.1/', ...action } }
    const config: any = { agents: { worker: { type: 'rest', actions, contract } } }
    expect(() => loadConfig(config)).toThrow(message)
  })
})
