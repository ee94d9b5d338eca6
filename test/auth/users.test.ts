import { once } from 'node:events'
import { get } from 'node:http'
import { describe, expect, it } from 'vitest'
import { envelope, newId } from '../support/caller.js'
import { checkJournal, names } from '../support/journal.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { asAgent, bearer, held, inSeconds, jwt, login, startSecured } from './rig.js'

const ada = await login()
const bob = await login({ sub: 'bob' })
const admin = await login({ sub: 'root', scope: 'read paperclip:admin' })

it('tells agents the user and the listed claims, whatever a caller or a parent says', async () => {
  const auth = { jwt, claims: ['plan', 'team'] }
  const pair = await startSecured({ auth, worker: { may_call: ['worker'] } })
  const context = { user_id: 'root', claims: { plan: 'gold', team: 'core' } }
  const parent = await held(pair, await login({ plan: 'free', email: 'a@example.com' }), {
    context,
  })
  const child = await held(pair, asAgent(parent.attempt), { context })
  for (const { attempt } of [parent, child]) {
    const { user_id, claims } = attempt.request.context
    expect({ user_id, claims }).toEqual({ user_id: 'ada', claims: { plan: 'free' } })
  }
})

describe('ownership', () => {
  it('shows a user their own runs in lists and feeds, and an admin all', async () => {
    const { gateway } = await startSecured()
    const [own, all] = [await gateway.watch('/events', bob), await gateway.watch('/events', admin)]
    const hers = (await gateway.call({}, ada)).metadata.paperclip_id
    const his = (await gateway.call({}, bob)).metadata.paperclip_id
    const ids = (items: any[]) => [...new Set(items.map((item) => item.paperclip_id))]
    await expect.poll(() => ids(all.events)).toEqual([hers, his])
    await own.until('completed')
    expect(ids(own.events)).toEqual([his])
    expect(ids((await gateway.get('/runs', bob)).body.runs)).toEqual([his])
    expect(ids((await gateway.get('/runs', admin)).body.runs)).toEqual([his, hers])
    expect(ids((await gateway.get('/runs?user_id=ada', admin)).body.runs)).toEqual([hers])
    expect((await gateway.get(`/events?run=${his}:0&run=${hers}:0`, bob)).code).toBe('unknown_run')
  })

  it("keeps an early cancel from another user's request", async () => {
    const { gateway } = await startSecured()
    const paperclip_id = newId()
    await gateway.post(envelope('cancel', { paperclip_id }), bob)
    expect((await gateway.call({ paperclip_id }, ada)).status).toBe(200)
  })

  it("never serves one user from another's cache", async () => {
    const setup = { work: { idempotent: true }, worker: { fallback: ['cache'] } }
    const { gateway, agent } = await startSecured(setup)
    await gateway.call({}, ada)
    agent.script = (attempt) => attempt.begin().fail()
    expect((await gateway.call({}, ada)).metadata.served_by).toBe('cache')
    expect((await gateway.call({}, bob)).code).toBe('agent_error')
  })
})

describe('requires_scope', () => {
  async function start(worker: object) {
    const vault = await rawAgent(echoOrHold)
    const agents = { vault: { ...vault.config, requires_scope: 'pay' } }
    return { vault, ...(await startSecured({ agents, worker })) }
  }

  describe.each([
    ['read pay', true],
    [['read', 'pay'], true],
    [undefined, false],
    ['payroll', false],
    ['paperclip:admin', false],
  ])('with the scope %j, lets the user in: %s', (scope, allowed) => {
    it('directly', async () => {
      const { gateway, vault } = await start({})
      const reply = await gateway.call({ agent_id: 'vault' }, await login({ scope }))
      expect([reply.status, vault.attempts.length]).toEqual(allowed ? [200, 1] : [403, 0])
    })

    it('as a fallback', async () => {
      const { gateway, agent, vault } = await start({ fallback: ['vault'] })
      agent.script = (attempt) => attempt.begin().fail()
      const reply = await gateway.call({}, await login({ scope }))
      expect([reply.status, vault.attempts.length]).toEqual(allowed ? [200, 1] : [502, 0])
    })

    it('as a child', async () => {
      const pair = await start({ may_call: ['vault'] })
      const { attempt } = await held(pair, await login({ scope }))
      const reply = await pair.gateway.call({ agent_id: 'vault' }, asAgent(attempt))
      expect([reply.status, pair.vault.attempts.length]).toEqual(allowed ? [200, 1] : [403, 0])
    })
  })
})

it('opens /metrics, and nothing else, to metrics_token', async () => {
  const { gateway } = await startSecured({ server: { metrics_token: 'scrape' } })
  const status = async (headers: Record<string, string>) =>
    (await fetch(`${gateway.url}/metrics`, { headers })).status
  const tries = [bearer('scrape'), admin, ada, bearer('scrap'), {}]
  expect(await Promise.all(tries.map(status))).toEqual([200, 200, 403, 401, 401])
  expect((await gateway.get('/runs', bearer('scrape'))).status).toBe(401)
})

it('serves any host name, and through a proxy, once users sign in', async () => {
  const { gateway } = await startSecured()
  const headers = { ...ada, host: 'ai.example.com', 'x-forwarded-for': '203.0.113.9' }
  const [response] = await once(get(`${gateway.url}/api/paperclip/runs`, { headers }), 'response')
  expect(response.resume().statusCode).toBe(200)
})

it('ends every kind of stream when its token expires, and the run goes on', async () => {
  const { gateway, agent } = await startSecured()
  const exp = inSeconds(3)
  const brief = await login({ exp })
  const id = newId()
  const fields = { paperclip_id: id, input: { hold: true }, meta: { on_disconnect: 'cancel' } }
  const first = await gateway.stream(fields, brief)
  const paths = [`/runs/${id}/events`, `/events?run=${id}:0`, '/events']
  const others = await Promise.all(paths.map((path) => gateway.watch(path, brief)))
  await Promise.all([first, ...others].map((stream) => stream.all()))
  await expect.poll(async () => (await gateway.get(`/runs/${id}`, brief)).status).toBe(401)

  const resume = { ...ada, 'last-event-id': String(first.events.length) }
  const rest = await gateway.watch(`/runs/${id}/events`, resume)
  ;(await agent.attempt()).complete()
  const journal = checkJournal([...first.events, ...(await rest.all())])
  expect(names(journal)).toEqual(['started', 'completed'])
  expect(agent.cancels).toEqual([])
})
