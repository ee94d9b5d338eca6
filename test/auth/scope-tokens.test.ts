import { decodeJwt } from 'jose'
import { expect, it } from 'vitest'
import { rawAgent } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'
import { asAgent, bearer, held, login, SECRET, sign, startSecured } from './rig.js'

const ada = await login()

it("reaches its own children and may_call alone, even on an admin's run", async () => {
  const agents = { other: (await rawAgent()).config }
  const pair = await startSecured({ agents, worker: { may_call: ['worker'] } })
  const { gateway } = pair
  const parent = await held(pair, await login({ scope: 'paperclip:admin' }))
  const token = asAgent(parent.attempt)
  const child = await held(pair, token)
  const grandchild = await held(pair, asAgent(child.attempt))

  const reads = [parent, child, grandchild].map(({ id }) => gateway.get(`/runs/${id}`, token))
  expect((await Promise.all(reads)).map(({ status }) => status)).toEqual([404, 200, 404])
  expect((await gateway.get('/runs', token)).body.runs).toMatchObject([
    { paperclip_id: child.id, parent_id: parent.id, user_id: 'ada' },
  ])
  expect((await gateway.get('/agents', token)).body.agents).toMatchObject([{ agent_id: 'worker' }])
  expect((await gateway.call({ agent_id: 'other' }, token)).code).toBe('forbidden')
  expect((await fetch(`${gateway.url}/metrics`, { headers: token })).status).toBe(403)
})

it('works while its attempt is live, whatever its exp, for the stored user', async () => {
  const scope_secret = 'the-secret-of-the-worker'
  const pair = await startSecured({ worker: { may_call: ['worker'], scope_secret } })
  const { gateway, agent } = pair
  const { id, attempt } = await held(pair, ada)
  const claims = { ...decodeJwt(attempt.request.context.scope_token), sub: undefined }
  const status = async (change: object, secret = scope_secret) =>
    (await gateway.call({}, bearer(await sign({ ...claims, ...change }, secret)))).status

  expect(await status({ exp: 1, user_id: 'bob' })).toBe(200)
  expect(agent.attempts[1]!.request.context.user_id).toBe('ada')
  expect(await status({ attempt: 2 })).toBe(401)
  expect(await status({ agent_id: 'other' })).toBe(401)
  expect(await status({}, SECRET)).toBe(401)
  expect(await status({ sub: 'ada' })).toBe(401)

  attempt.complete()
  await (await gateway.watch(`/runs/${id}/events`, ada)).all()
  expect(await status({})).toBe(401)
})

it.each(['completes', 'fails'])(
  'is never stored, logged or shown by an agent that %s',
  async (how) => {
    const pair = await startSecured({
      paperclip: { debug: true, log_level: 'trace' },
      worker: { may_call: ['worker'] },
    })
    const { gateway } = pair
    const { id, attempt } = await held(pair, ada, { context: { debug: true } })
    const { context } = attempt.request
    const child = await gateway.call(
      { input: { context }, context: { parent: context } },
      asAgent(attempt),
    )
    expect(child.data.context).toEqual({ ...context, scope_token: '[scope token]' })
    attempt.emit('delta', { text: context.scope_token })
    if (how === 'completes') attempt.complete(context, { metadata: context })
    else attempt.fail({ error: `Bad token ${context.scope_token}` })

    const shown: unknown[] = [gateway.logs]
    for (const run of [id, child.metadata.paperclip_id]) {
      shown.push(await (await gateway.watch(`/runs/${run}/events`, ada)).all())
      shown.push((await gateway.get(`/runs/${run}?include=input`, ada)).body)
    }
    await gateway.instance.close()
    for (const text of [JSON.stringify(shown), await storedIn(gateway.folder)]) {
      expect(text.includes('[scope token]')).toBe(true)
      expect(text.includes(context.scope_token.split('.')[2])).toBe(false)
    }
  },
)
