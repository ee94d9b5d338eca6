/** What is particular to `gateway.fetch`. What it shares with other ways in is in the suite. */
import { AsyncLocalStorage } from 'node:async_hooks'
import { createHash, randomBytes } from 'node:crypto'
import { expect, it } from 'vitest'
import { caller, request } from '../support/caller.js'
import { buildGateway } from '../support/gateway.js'
import { API, CHUNK_BYTES, countedBody, fetchOf, mounted, ORIGIN } from './fetch-rig.js'

const HOLD = { input: { hold: true } }
const post = { method: 'POST', headers: { 'content-type': 'application/json' } }

it('serves nobody without a word on auth', async () => {
  const { instance } = await buildGateway({ agents: {} })
  const health = fetchOf(instance)('http://localhost/api/paperclip/healthz')
  await expect(health).rejects.toThrow('auth: none')
})

it("gives authenticate the request's headers, in the app's own async context", async () => {
  const tenant = new AsyncLocalStorage<string>()
  const { gateway, agent } = await mounted(
    { auth: undefined },
    {
      authenticate: ({ headers: { cookie } }) =>
        cookie ? { sub: `${cookie}@${tenant.getStore()}` } : undefined,
    },
  )
  expect((await gateway.call()).status).toBe(401)
  await Promise.all(['a', 'b'].map((cookie) => tenant.run(cookie, gateway.call, {}, { cookie })))
  const users = agent.attempts.map(({ request }) => request.context.user_id)
  expect(users.sort()).toEqual(['a@a', 'b@b'])
})

it('takes no address from a request, and says what to set', async () => {
  const { gateway, agent, logs, fetch } = await mounted({ bridges: ['a2a'] })
  const forged = {
    host: 'forged.test',
    'x-forwarded-host': 'forged.test',
    'x-forwarded-for': '::2',
  }
  await gateway.call({ context: { gateway_url: 'http://forged.test' } }, forged)
  const { context } = agent.attempts[0].request
  expect(context).not.toHaveProperty('gateway_url')
  expect(context).not.toHaveProperty('request_ip')
  const card = await fetch(`${ORIGIN}/a2a/worker/.well-known/agent-card.json`)
  expect(await card.text()).toContain('Set server.public_url')
  expect(logs.filter(({ msg }) => msg.includes('Set server.internal_url'))).toHaveLength(1)
})

it('serves under the prefixes of its configured addresses, and no other', async () => {
  const server = { public_url: `${ORIGIN}/ai`, internal_url: 'http://in.test/x', trust_proxy: true }
  const { agent, fetch, logs } = await mounted({ server })
  const at = (prefix: string) => caller(ORIGIN + prefix, undefined, fetch)
  const headers = { prefer: 'respond-async', host: 'forged.test', 'x-forwarded-for': '::2, ::3' }
  const reply = await at('/ai').call({}, headers)
  expect((await agent.attempt()).request.context).toMatchObject({
    gateway_url: 'http://in.test/x/api/paperclip',
    request_ip: '::3',
  })
  expect((await fetch(reply.headers.get('location')!)).status).toBe(200)
  for (const prefix of ['/x', '']) expect((await at(prefix).call()).status).toBe(200)
  const { status, metadata } = await at('/other').call()
  expect([status, metadata.error]).toEqual([404, expect.stringContaining('server.public_url')])
  expect(logs.filter(({ msg }) => msg.includes('internal_url'))).toEqual([])
})

it("judges an origin by the Host header, or else by the request's URL", async () => {
  const { gateway } = await mounted()
  const status = async (headers: Record<string, string>) => (await gateway.call({}, headers)).status
  expect(await status({ origin: ORIGIN })).toBe(200)
  expect(await status({ origin: 'http://other.test' })).toBe(403)
  expect(await status({ origin: 'http://other.test', host: 'other.test' })).toBe(200)
})

it('leaves compressing to the app, and says that it carries no WebSocket', async () => {
  const { gateway } = await mounted()
  const page = await gateway.get('/console', { 'accept-encoding': 'gzip' })
  expect([page.headers.get('content-encoding'), page.text]).toEqual([
    null,
    expect.stringContaining('</html>'),
  ])
  const { metadata } = await gateway.get('/ws', { connection: 'upgrade', upgrade: 'websocket' })
  expect(metadata.error).toContain('gateway.fetch carries none')
})

it('cancels a tied run when the body of its stream is cancelled', async () => {
  const { gateway } = await mounted()
  const stream = await gateway.stream({ ...HOLD, meta: { on_disconnect: 'cancel' } })
  const { paperclip_id } = await stream.until('started')
  stream.close()
  await gateway.reaches(paperclip_id, { status: 'cancelled' })
})

it('refuses a large body at once, reads the rest of it, and cuts off one without end', async () => {
  const { fetch } = await mounted({ paperclip: { max_message_bytes: 100_000 } })
  const [large, endless] = [countedBody(200), countedBody()]
  expect((await fetch(API, { ...post, body: large.body })).status).toBe(413)
  expect(large.seen.chunks).toBeLessThan(20)
  await expect.poll(() => large.seen).toEqual({ chunks: 200, cancelled: false })

  const refused = await fetch(API, { ...post, body: endless.body })
  await expect.poll(() => endless.seen.cancelled).toBe(true)
  expect((await refused.json()).payload.metadata.code).toBe('too_large')
})

it('takes a large file as a stream, and gives all or part of it back', async () => {
  const { fetch } = await mounted({ uploads: { max_bytes_per_user: 600 * CHUNK_BYTES } })
  const upload = (body: ReadableStream) =>
    fetch(`${API}/files?name=large`, { method: 'POST', body })
  const bytes = randomBytes(500 * CHUNK_BYTES)
  const stored = await upload(new Blob([bytes]).stream())
  const { sha256 } = await stored.json()
  expect(sha256).toBe(createHash('sha256').update(bytes).digest('hex'))

  const url = ORIGIN + stored.headers.get('location')
  expect(bytes.equals(Buffer.from(await (await fetch(url)).arrayBuffer()))).toBe(true)
  const part = await fetch(url, { headers: { range: 'bytes=100000-299999' } })
  expect(part.status).toBe(206)
  expect(bytes.subarray(100_000, 300_000).equals(Buffer.from(await part.arrayBuffer()))).toBe(true)
  const { headers } = await fetch(url, { method: 'HEAD' })
  expect(headers.get('content-length')).toBe(String(bytes.length))
  expect((await fetch(url, { headers: { 'if-none-match': `"${sha256}"` } })).status).toBe(304)

  const pastQuota = countedBody(1_000)
  expect((await upload(pastQuota.body)).status).toBe(413)
  expect(pastQuota.seen.chunks).toBeLessThan(500)
  expect((await fetch(url, { method: 'DELETE' })).status).toBe(204)
})

it('ends its streams and answers who waits when it closes, and then takes no run', async () => {
  const { gateway, agent, instance, fetch } = await mounted()
  const unread = await fetch(`${API}/events`)
  const waiting = gateway.call(HOLD)
  await agent.attempt()
  await instance.close()
  expect([unread.status, await unread.text()]).toEqual([200, expect.stringMatching(/^: /)])
  expect((await waiting).body.payload.status).toBe('error')
  expect((await gateway.post(request())).status).toBe(503)
})

it('takes up stored runs at start(), with no request', async () => {
  const { gateway, agent, instance, settings, folder } = await mounted()
  await instance.reload({
    ...settings,
    agents: { worker: { ...agent.config, max_concurrent: 1 } },
  } as any)
  await gateway.start(HOLD)
  const queued = await gateway.start()
  await agent.attempt()
  await instance.close()
  const server = { internal_url: 'http://in.test' }
  await (await buildGateway({ ...settings, server }, folder)).instance.start()
  expect((await agent.attempt(1)).request).toMatchObject({
    paperclip_id: queued,
    context: { gateway_url: 'http://in.test/api/paperclip' },
  })
})

it.each(['events', 'conversations', 'questions'])(
  'opens no stream of /%s once it has closed',
  async (route) => {
    const { instance, fetch } = await mounted()
    await instance.close()
    const response = await fetch(`${API}/${route}`, { headers: { accept: 'text/event-stream' } })
    expect(response.status).toBe(503)
    expect((await response.json()).payload.metadata.code).toBe('overloaded')
  },
)
