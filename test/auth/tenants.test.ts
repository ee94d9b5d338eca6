/** A fair share of an agent for each user or tenant, through HTTP. */
import { expect, it } from 'vitest'
import { caller, request } from '../support/caller.js'
import { turn } from '../support/conversation.js'
import { withTestDefaults } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'
import { asAgent, jwt, login, sign, startSecured } from './rig.js'

const auth = { jwt, tenant_claim: 'org' }
const HOLD = { input: { hold: true } }

async function start(worker: object, script?: Script, more: object = {}) {
  const pair = await startSecured({ auth, worker, ...more }, script)
  const as = async (sub: string, org?: unknown, claims?: object) =>
    caller(pair.gateway.url, await sign({ sub, org, ...claims }))
  const admin = await as('root', undefined, { scope: 'paperclip:admin' })
  /** The status of the gateway's handshake for a run that the worker will hold. */
  const begin = async (who: typeof admin, fields: object = HOLD) =>
    (await who.post(request(fields), { prefer: 'respond-async' })).body.payload.status
  return { ...pair, as, admin, begin }
}

const use: Script = (attempt) => {
  attempt.begin().emit('paperclip_usage', { input_tokens: 1, output_tokens: 1 })
  if (!attempt.request.input.hold) attempt.complete()
}

const byTenant = async (who: ReturnType<typeof caller>) =>
  (await who.get('/usage?by=tenant')).body.usage.map(({ key, runs }) => [key, runs])

it("does not let one tenant's runs make another's time out", async () => {
  const { agent, as } = await start({ max_concurrent: 2 })
  for (let n = 0; n < 12; n++) await (await as(`clerk${n}`, 'busy')).start(HOLD)
  await agent.attempt(1)
  const quiet = await as('ada', 'quiet')
  const id = await quiet.start({ input: { n: 1 }, meta: { timeout_ms: 20_000 } })
  // No other run of the busy tenant ever ends.
  ;(await agent.attempt()).complete()
  expect((await quiet.journal(id)).at(-1)).toMatchObject({ payload: { data: { n: 1 } } })
  expect(agent.attempts[2]!.request.paperclip_id).toBe(id)
})

it('caps each user when there are no tenants, and follows a reload', async () => {
  const more = { auth: { jwt } }
  const { agent, gateway, as, begin } = await start({ max_concurrent_per_user: 1 }, undefined, more)
  const [ada, bob] = [await as('ada', 'acme'), await as('bob', 'acme')]
  expect([await begin(ada), await begin(ada), await begin(bob)]).toEqual([
    'accepted',
    'deferred',
    'accepted',
  ])
  await agent.attempt(1)
  const agents = { worker: { ...agent.config, max_concurrent_per_user: 2 } }
  await gateway.instance.reload(withTestDefaults({ ...more, agents }, gateway.folder))
  expect((await agent.attempt(2)).request.context.user_id).toBe('ada')
  expect(await begin(ada)).toBe('deferred')
})

it('takes a number as its text, and counts a user with no tenant alone', async () => {
  const { as, begin } = await start({ max_concurrent_per_user: 1 })
  const seen = []
  for (const [index, org] of [
    42,
    '42',
    0,
    undefined,
    undefined,
    null,
    null,
    '',
    '',
    'u3',
  ].entries())
    seen.push(await begin(await as(`u${index}`, org)))
  expect(seen).toEqual(['accepted', 'deferred', ...Array(8).fill('accepted')])
})

it('refuses a login whose tenant is neither text nor a whole number', async () => {
  const { as, agent } = await start({})
  for (const org of [['acme'], { id: 1 }, true, 1.5, 2 ** 53, 'a\0', 'x'.repeat(1025)]) {
    const { status, metadata } = await (await as('ada', org)).call()
    expect([status, metadata.error]).toEqual([401, expect.stringMatching(/"org".*tenant_claim/)])
  }
  expect(agent.attempts).toEqual([])
})

it("gives a tenant's users no sight of each other's runs", async () => {
  const { as } = await start({})
  const id = await (await as('ada', 'acme')).start()
  const bob = await as('bob', 'acme')
  expect([(await bob.get(`/runs/${id}`)).code, await bob.list()]).toEqual(['unknown_run', []])
})

it("exempts a child from the cap, and counts its usage as its parent's tenant's", async () => {
  const worker = { max_concurrent_per_user: 1, may_call: ['worker'] }
  const { agent, gateway, as, admin, begin } = await start(worker, use)
  await (await as('ada', 'acme')).start(HOLD)
  const parent = await agent.attempt()
  expect(await begin(await as('bob', 'acme'))).toBe('deferred')
  expect((await gateway.call({}, asAgent(parent))).status).toBe(200)
  await expect.poll(() => byTenant(admin)).toEqual([['acme', 2]])
})

it("holds a turn that has waited for its conversation to its tenant's cap", async () => {
  const { agent, as } = await start({ max_concurrent_per_user: 1 }, (it) => it.begin())
  const [ada, bob] = [await as('ada', 'acme'), await as('bob', 'acme')]
  const headers = await login({ scope: 'paperclip:admin' })
  await ada.start(turn('one'))
  const other = await bob.start()
  const second = await ada.start(turn('two'))
  ;(await agent.attempt()).complete({ text: 'Hi' })
  expect((await agent.attempt(1)).request.paperclip_id).toBe(other)
  const metrics = () => fetch(`${ada.url}/metrics`, { headers }).then((reply) => reply.text())
  await expect.poll(metrics).toMatch(/^paperclip_queue_depth\{agent_id="worker"\} 1$/m)
  expect(agent.attempts).toHaveLength(2)
  agent.attempts[1]!.complete()
  expect((await agent.attempt(2)).request.paperclip_id).toBe(second)
})

it("sums usage by tenant, and keeps an erased user's in it", async () => {
  const more = { auth: { jwt, tenant_claim: '/org/id' } }
  const { gateway, as, admin } = await start({ max_concurrent_per_user: 1 }, use, more)
  const [ada, bob] = [await as('ada-lovelace', { id: 'acme' }), await as('bob', { id: 'acme' })]
  for (const who of [ada, bob, await as('cy')]) await who.call()
  expect(await byTenant(bob)).toEqual([['acme', 1]])

  // Her runs hold the tenant's slot and the head of its line.
  await ada.start(HOLD)
  await expect.poll(() => byTenant(ada)).toEqual([['acme', 2]])
  await ada.start(HOLD)
  const waiting = await bob.start()
  expect((await ada.delete('/runs?user_id=ada-lovelace')).status).toBe(204)
  expect((await bob.journal(waiting)).at(-1).event).toBe('completed')
  const [[tenant, runs], none] = await byTenant(admin)
  expect([tenant, runs >= 4, none]).toEqual(['acme', true, [null, 1]])
  await gateway.instance.close()
  expect(await storedIn(gateway.folder)).not.toContain('lovelace')
})
