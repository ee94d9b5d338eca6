import { once } from 'node:events'
import { get } from 'node:http'
import { describe, expect, it } from 'vitest'
import { buildGateway, startPair } from '../support/gateway.js'
import { echo } from '../support/raw-agent.js'

/** `fetch` will not send a Host header of our choosing. */
async function statusWith(url: string, headers: Record<string, string>) {
  const [response] = await once(get(`${url}/api/paperclip/runs`, { headers }), 'response')
  return response.resume().statusCode
}

describe('with no auth', () => {
  it('listens on loopback, and refuses to listen elsewhere', async () => {
    expect((await startPair()).gateway.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
    const { instance } = await buildGateway({ agents: {} })
    await expect(instance.listen({ port: 0, host: '0.0.0.0' })).rejects.toThrow(/auth/)
  })

  it.each([
    [{ host: 'localhost:8000' }, 200],
    [{ host: 'LOCALHOST' }, 200],
    [{ host: '[::1]:8000' }, 200],
    [{ host: 'app.test' }, 403],
    [{ host: 'localhost.app.test' }, 403],
    [{ host: '127.0.0.1.app.test' }, 403],
    [{ 'x-forwarded-for': '203.0.113.7' }, 403],
    [{ 'x-forwarded-host': 'app.test' }, 403],
    [{ forwarded: 'for=203.0.113.7' }, 403],
  ])('%j gets %i, and is let in by auth: none', async (headers, status) => {
    expect(await statusWith((await startPair()).gateway.url, headers)).toBe(status)
    const open = await startPair(echo, { auth: 'none' })
    expect(await statusWith(open.gateway.url, headers)).toBe(200)
  })
})

describe.each([undefined, 'none'])('browser origins, with auth: %s', (auth) => {
  const origin = 'https://app.test'
  const setup = { auth, server: { cors: [origin] } }

  it('refuses all but its own and the listed ones', async () => {
    const { gateway, agent } = await startPair(echo, setup)
    for (const other of ['https://other.test', 'http://app.test', 'http://127.0.0.1:1', 'null']) {
      const reply = await gateway.call({}, { origin: other })
      expect(reply, other).toMatchObject({ status: 403, code: 'forbidden' })
      expect(reply.headers.get('access-control-allow-origin')).toBeNull()
    }
    expect(agent.attempts).toEqual([])
    expect((await gateway.call({}, { origin: gateway.url })).status).toBe(200)
  })

  it('lets a listed origin read replies, refusals and streams', async () => {
    const { gateway } = await startPair(echo, setup)
    for (const { headers } of [
      await gateway.call({}, { origin }),
      await gateway.call({ action: 'missing' }, { origin }),
      await gateway.stream({}, { origin }),
    ]) {
      expect(headers.get('access-control-allow-origin')).toBe(origin)
      expect(headers.get('vary')).toMatch(/origin/i)
      expect(headers.get('access-control-expose-headers')).toMatch(/location/i)
    }
  })

  it('answers its preflight', async () => {
    const { gateway } = await startPair(echo, setup)
    const wanted = ['authorization', 'content-type', 'last-event-id', 'prefer', 'traceparent']
    const { ok, headers } = await fetch(`${gateway.url}/api/paperclip/runs`, {
      method: 'OPTIONS',
      headers: {
        origin,
        'access-control-request-method': 'DELETE',
        'access-control-request-headers': wanted.join(','),
      },
    })
    expect(ok).toBe(true)
    expect(headers.get('access-control-allow-methods')).toContain('DELETE')
    for (const name of wanted)
      expect(headers.get('access-control-allow-headers')?.toLowerCase()).toContain(name)
  })
})

it('refuses * as an origin at start-up', async () => {
  await expect(buildGateway({ server: { cors: ['*'] }, agents: {} })).rejects.toThrow(/cors/)
})
