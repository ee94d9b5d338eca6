import { jwtVerify } from 'jose'
import { describe, expect, it } from 'vitest'
import { startPair, type Setup } from '../support/gateway.js'
import { echo } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'

const TRACEPARENT = /^00-[0-9a-f]{32}-[0-9a-f]{16}-0[01]$/

async function contextSeen(setup: Setup, context = {}, headers = {}) {
  const { gateway, agent } = await startPair(echo, setup)
  const reply = await gateway.call({ context }, headers)
  return { context: agent.attempts[0].request.context, gateway, reply }
}

describe('the context', () => {
  it("holds the gateway's facts, whatever the caller claims", async () => {
    const own = { user_id: 'u_789', timezone: 'Asia/Shanghai', session_id: 's1' }
    const forged = ['request_ip', 'user_agent', 'scope_token', 'traceparent', 'gateway_url']
    const { context, gateway } = await contextSeen(
      {},
      { ...own, ...Object.fromEntries([...forged, 'claims'].map((key) => [key, 'forged'])) },
      { 'user-agent': 'browser/1' },
    )
    expect(context).toMatchObject({
      ...own,
      request_ip: '127.0.0.1',
      user_agent: 'browser/1',
      traceparent: expect.stringMatching(TRACEPARENT),
      gateway_url: `${gateway.url}/api/paperclip`,
    })
    expect(JSON.stringify(context)).not.toContain('forged')
  })

  it('continues a traceparent header, and replaces a broken one', async () => {
    const trace = '4bf92f3577b34da6a3ce929d0e0e4736'
    const good = await contextSeen({}, {}, { traceparent: `00-${trace}-00f067aa0ba902b7-01` })
    expect(good.context.traceparent).toContain(trace)
    const bad = await contextSeen({}, {}, { traceparent: 'nonsense' })
    expect(bad.context.traceparent).toMatch(TRACEPARENT)
  })

  it.each([
    [false, '127.0.0.1'],
    [true, '203.0.113.7'],
  ])('with trust_proxy: %s, a forwarded caller is %s', async (trust_proxy, ip) => {
    const setup = { auth: 'none', server: { trust_proxy } }
    const { context } = await contextSeen(setup, {}, { 'x-forwarded-for': '203.0.113.7' })
    expect(context.request_ip).toBe(ip)
  })

  it('takes gateway_url from server.internal_url', async () => {
    const { context } = await contextSeen({ server: { internal_url: 'http://gateway.test/ai/' } })
    expect(context.gateway_url).toBe('http://gateway.test/ai/api/paperclip')
  })
})

describe('the scope token', () => {
  it("is signed with the agent's secret, for one attempt and 15 minutes", async () => {
    const scope_secret = 's'.repeat(32)
    const { context, reply } = await contextSeen({ worker: { scope_secret } })
    const { payload } = await jwtVerify(context.scope_token, Buffer.from(scope_secret), {
      algorithms: ['HS256'],
    })
    const { paperclip_id } = reply.metadata
    expect(payload).toMatchObject({ agent_id: 'worker', action: 'work', paperclip_id, attempt: 1 })
    expect(payload.user_id).toBe('local')
    expect(payload.exp! - Date.now() / 1000).toSatisfy((s: number) => s > 840 && s <= 901)
  })

  it('is never stored, logged or shown', async () => {
    const { gateway, agent } = await startPair(echo, {
      paperclip: { log_level: 'DEBUG', debug: true },
    })
    const run = await gateway.run({ context: { debug: true } })
    const signature = agent.attempts[0].request.context.scope_token.split('.')[2]
    const snapshot = await gateway.get(`/runs/${run.id}?include=input`)
    await gateway.instance.close()
    const stored = await storedIn(gateway.folder)
    expect(stored.includes(run.id)).toBe(true)
    expect(JSON.stringify([run, snapshot, gateway.logs, stored]).includes(signature)).toBe(false)
  })
})

describe('debug info', () => {
  it('is given when the gateway allows it and the caller asks', async () => {
    const { context, reply } = await contextSeen({ paperclip: { debug: true } }, { debug: true })
    expect(context.debug).toBe(true)
    expect(reply.metadata.debug_info).toMatchObject({
      raw_downstream_response: expect.anything(),
      timing_breakdown: expect.any(Object),
    })
  })

  it.each([
    [false, { debug: true }],
    [true, {}],
  ])('is withheld with debug: %s and the context %j', async (debug, asked) => {
    const { context, reply } = await contextSeen({ paperclip: { debug } }, asked)
    expect(context).not.toHaveProperty('debug')
    expect(reply.metadata).not.toHaveProperty('debug_info')
  })
})

it("an agent's metadata cannot pose as the gateway's", async () => {
  const metadata = { paperclip_id: 'forged', served_by: 'forged', debug_info: 'forged' }
  const { gateway } = await startPair((attempt) => attempt.begin().complete({}, { metadata }))
  const reply = await gateway.call()
  expect(reply.status).toBe(200)
  expect(reply.text).not.toContain('forged')
})
