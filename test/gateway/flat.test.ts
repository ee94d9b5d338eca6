import { createParser } from 'eventsource-parser'
import express from 'express'
import { describe, expect, it } from 'vitest'
import { jwt, login, sign, startSecured } from '../auth/rig.js'
import { olderChild } from '../backends/subjects/older.js'
import { chromium, openPage } from '../support/browser.js'
import { buildGateway, startPair } from '../support/gateway.js'
import { contractWith, echoOrHold, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

const requestId = 'req_8a3f9b2c'
const flat = (fields = {}) => ({
  version: 'v1.3.0',
  requestId,
  action: 'work',
  payload: {},
  ...fields,
})
const held = { payload: { hold: true } }
const flatError = (type: string, retryable = false) => ({
  status: 'error',
  error: { type, message: expect.any(String), retryable, traceId: expect.stringMatching(/^tb-/) },
})

async function execute(url: string, fields = {}, headers = {}, signal?: AbortSignal) {
  const response = await fetch(`${url}/api/agent/execute`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(flat(fields)),
    signal,
  })
  return [response.status, await response.json()]
}

const open = (url: string, headers = {}, action = 'work') =>
  fetch(`${url}/api/agent/stream?requestId=${requestId}&action=${action}`, { headers })

async function read(response: Response) {
  const messages: [string | undefined, any][] = []
  const parser = createParser({
    onEvent: (one) => messages.push([one.event, JSON.parse(one.data)]),
  })
  parser.feed(await response.text())
  return messages
}

it('makes an ordinary run, which a repeat joins', async () => {
  const { gateway, agent } = await startPair(echoOrHold)
  const fields = { payload: { a: 1 }, meta: { timeoutMs: 9000, priority: 'low', userId: 'u789' } }
  const success = [200, { status: 'success', data: { a: 1 } }]
  expect(await execute(gateway.url, fields)).toEqual(success)
  expect(await execute(gateway.url, { ...fields, version: 'v1.0' })).toEqual(success)
  expect(await execute(gateway.url)).toEqual([409, flatError('conflict')])
  expect(agent.attempts).toHaveLength(1)
  const { context, meta, paperclip_id } = agent.attempts[0].request
  expect([context.user_id, meta.priority, meta.timeout_ms <= 9000]).toEqual(['u789', 'low', true])
  expect(paperclip_id).toMatch(/^pc-\w{8}(-\w{4}){3}-\w{12}$/)
  expect(await gateway.list()).toEqual([paperclip_id])
})

it('refuses in its own shape', async () => {
  const { gateway } = await startPair(echoOrHold, { work: { input: { required: ['a'] } } })
  for (const [fields, headers, status, type] of [
    [{ version: 'v2.0' }, {}, 400, 'unsupported_version'],
    [{ requestId: 'req_short' }, {}, 400, 'invalid_request'],
    [{ extra: 1 }, {}, 400, 'invalid_request'],
    [{ payload: { a: 2 ** 60 } }, {}, 400, 'invalid_request'],
    [{}, {}, 400, 'invalid_payload'],
    [{ action: 'wark' }, {}, 404, 'tool_unavailable'],
    [{}, { origin: 'https://elsewhere.example' }, 403, 'forbidden'],
    [{}, { 'content-type': 'text/plain' }, 415, 'unsupported_media_type'],
  ] as const) {
    expect(await execute(gateway.url, fields, headers)).toEqual([status, flatError(type)])
  }
})

it('prefers a contract with the action to a flat agent with none', async () => {
  const agent = await rawAgent(echoOrHold)
  const { gateway } = await startPair(echoOrHold, {
    agents: {
      old: olderChild('1.0').config,
      any: olderChild('flat').config,
      late: { ...agent.config, contract: { ...contractWith(), actions: { work: {}, more: {} } } },
    },
  })
  for (const action of ['work', 'more', 'other']) {
    await execute(gateway.url, { action, requestId: `${requestId}_${action}` })
  }
  const { runs } = (await gateway.get('/runs')).body
  expect(runs.map((run: any) => run.agent_id)).toEqual(['any', 'late', 'worker'])
})

it('cancels when a waiting POST is closed', async () => {
  const { gateway, agent } = await startPair(echoOrHold)
  const closing = new AbortController()
  execute(gateway.url, held, {}, closing.signal).catch(() => {})
  await expect.poll(() => agent.attempts.length).toBe(1)
  closing.abort()
  await expect.poll(() => agent.cancels.length).toBe(1)
  expect((await read(await open(gateway.url))).at(-1)).toEqual([
    'error',
    flatError('cancelled', true),
  ])
})

it("keeps users' requests apart, and ends a stream whose POST never comes", async () => {
  const { gateway, agent } = await startSecured()
  const [ada, bob] = [await login(), await login({ sub: 'bob' })]
  await execute(gateway.url, { meta: { userId: 'bob' } }, ada)
  expect(agent.attempts[0].request.context.user_id).toBe('ada')
  expect(await read(await open(gateway.url, bob))).toEqual([['error', flatError('unknown_run')]])
  expect(await execute(gateway.url, { payload: { b: 1 } }, bob)).toMatchObject([
    200,
    { data: { b: 1 } },
  ])
  expect(await read(await open(gateway.url, ada, 'other'))).toEqual([
    ['error', flatError('conflict')],
  ])
  const resumed = await read(await open(gateway.url, { ...ada, 'last-event-id': '2' }))
  expect(resumed).toEqual([['openclaw-result', { status: 'success', data: {} }]])
})

it.each([
  ['/', ''],
  ['/ai', '/ai'],
  ['/ai/api/agent', '/ai'],
])('works mounted at %s, beside the routes of the app', async (mount, prefix) => {
  const agent = await rawAgent(echoOrHold)
  const origin = 'https://app.example'
  const config = { auth: 'none', server: { cors: [origin] }, agents: { worker: agent.config } }
  const app = express().use(
    mount,
    express.json(),
    (await buildGateway(config)).instance.middleware(),
  )
  const url = (await serve(app.use((_, response) => void response.send('the app')))) + prefix
  expect(await execute(url)).toEqual([200, { status: 'success', data: {} }])
  expect((await read(await open(url))).at(-1)![0]).toBe('openclaw-result')
  const preflight = await fetch(`${url}/api/agent/execute`, {
    method: 'OPTIONS',
    headers: { origin },
  })
  expect(preflight.headers.get('access-control-allow-origin')).toBe(origin)
  expect(await (await fetch(`${url}/api/agent/profile`)).text()).toBe('the app')
})

it.each(['/api', '/ai'])(
  'works under the prefix %s that a proxy leaves in place',
  async (prefix) => {
    const server = { public_url: `https://app.example${prefix}` }
    const { gateway } = await startPair(echoOrHold, { server })
    for (const url of [gateway.url + prefix, gateway.url]) expect((await execute(url))[0]).toBe(200)
  },
)

describe.skipIf(!chromium)("Chromium's EventSource", () => {
  /** A page on another origin, which sends its POST once its stream is open. */
  async function start(signedIn = true) {
    const origin = await serve((_, response) => response.end('<!doctype html>'))
    const pair = await startPair(echoOrHold, {
      auth: { jwt, cookie: 'token' },
      server: { cors: [origin] },
    })
    const { page, context } = await openPage()
    if (signedIn) await context.addCookies([{ name: 'token', value: await sign(), url: origin }])
    await page.goto(origin)
    await page.evaluate(`
      const api = '${pair.gateway.url}/api/agent', seen = (window.seen = [])
      const url = api + '/stream?requestId=${requestId}&action=work'
      const source = (window.source = new EventSource(url, { withCredentials: true }))
      for (const name of ['openclaw-progress', 'openclaw-result', 'error']) {
        source.addEventListener(name, ({ data }) => data && seen.push([name, JSON.parse(data)]))
      }
      source.onopen = async () => {
        const response = await fetch(api + '/execute', {
          method: 'POST',
          credentials: 'include',
          headers: { 'content-type': 'application/json' },
          body: '${JSON.stringify(flat({ ...held, stream: true }))}',
        })
        window.posted = [response.status, await response.json()]
      }
      undefined`)
    if (signedIn) await page.waitForFunction('window.posted && seen.length')
    return { ...pair, page }
  }

  it('gets each event and the result, once, and then stops by itself', async () => {
    const { page, agent } = await start()
    expect(await page.evaluate('posted')).toEqual([202, { status: 'accepted', requestId }])
    agent.attempts[0].emit('progress', { percent: 40 })
    agent.attempts[0].emit('delta', { text: 'a\nb' })
    agent.attempts[0].complete({ n: 1 })
    await page.waitForFunction('source.readyState === EventSource.CLOSED')
    expect(await page.evaluate('seen')).toMatchObject([
      ['openclaw-progress', { event: 'started', payload: {}, progress: 0 }],
      ['openclaw-progress', { event: 'progress', payload: { percent: 40 }, progress: 40 }],
      ['openclaw-progress', { event: 'delta', payload: { text: 'a\nb' }, progress: 40 }],
      ['openclaw-progress', { event: 'completed', progress: 100 }],
      ['openclaw-result', { status: 'success', data: { n: 1 } }],
    ])
  })

  it('gets a failure as error', async () => {
    const { page, agent } = await start()
    agent.attempts[0].fail()
    await expect
      .poll(() => page.evaluate('seen.at(-1)'))
      .toEqual(['error', flatError('agent_error')])
  })

  it('cancels the run by closing', async () => {
    const { page, agent } = await start()
    await page.evaluate('source.close()')
    await expect.poll(() => agent.cancels.length).toBe(1)
  })

  it('is turned away without its cookie', async () => {
    const { page } = await start(false)
    await page.waitForFunction('source.readyState === EventSource.CLOSED')
    expect(await page.evaluate('[seen, window.posted]')).toEqual([[], undefined])
  })
})
