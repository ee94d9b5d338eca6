import { describe, expect, it } from 'vitest'
import { caller } from '../support/caller.js'
import { durablePair, step } from '../support/durable-agent.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { asAgent, held, jwt, login, sign, startSecured } from './rig.js'

const auth = { jwt, claims: ['plan'] }
const ada = { scope: 'pay', plan: 'free' }
const admin = await login({ sub: 'root', scope: 'paperclip:admin vault', plan: 'staff' })

async function rerun(url: string, id: string, headers: Record<string, string>) {
  const reply = await fetch(`${url}/api/paperclip/runs/${id}/rerun`, { method: 'POST', headers })
  const { payload } = (await reply.json()) as any
  return { status: reply.status, id: payload.paperclip_id, error: payload.metadata?.error }
}

describe('POST /runs/{id}/rerun', () => {
  it("lets an admin repeat a user's run once, with its steps and only its rights", async () => {
    const vault = (await rawAgent()).config
    const { gateway, next } = await durablePair({
      auth,
      worker: { requires_scope: 'pay', may_call: ['vault'] },
      agents: { vault: { ...vault, requires_scope: 'vault' } },
    })
    const user = caller(gateway.url, await sign(ada))
    const fields = { input: { order: 7 }, context: { locale: 'de' } }
    const id = await user.start(fields)
    const first = await next(0)
    step(first, 'load', { result: 12 }).fail()
    await user.reaches(id, { status: 'failed' })

    const asAdmin = { ...admin, 'user-agent': 'on-call' }
    const [one, two] = await Promise.all([1, 2].map(() => rerun(gateway.url, id, asAdmin)))
    expect([one!.status, two]).toEqual([202, one])
    const second = await next(1)
    expect(second.records).toMatchObject([{ name: 'load', result: 12 }])
    const { user_id, claims, locale, user_agent } = first.request.context
    expect(second.request).toMatchObject({
      input: fields.input,
      context: { user_id, claims, locale, user_agent },
      durable: { key_seed: first.request.durable.key_seed },
    })
    expect((await gateway.call({ agent_id: 'vault' }, asAgent(second))).code).toBe('forbidden')
    expect(await user.list()).toEqual([one!.id, id])
    expect(gateway.logs.filter(({ msg }) => msg === 'run rerun by hand')).toMatchObject([
      { paperclip_id: one!.id, rerun_of: id, user_id: 'root' },
    ])
    // A request of the admin's own is still no rerun of another user's.
    const own = await login({ sub: 'root', scope: 'paperclip:admin pay' })
    expect((await gateway.call({ ...fields, meta: { rerun_of: id } }, own)).code).toBe('conflict')
  })

  it('gives users the rights of their present login, and keeps a turn in its conversation', async () => {
    const pair = await startSecured({ auth, worker: { requires_scope: 'pay' } })
    const user = caller(pair.gateway.url, await sign(ada))
    const input = { hold: true, messages: [{ role: 'user', content: 'Hello' }] }
    const { id } = await held(pair, await login(ada), { input, meta: { conversation_id: 'c' } })
    await user.cancel(id)
    expect((await rerun(user.url, id, await login())).status).toBe(403)
    const again = await rerun(user.url, id, await login({ ...ada, plan: 'gold' }))
    expect((await pair.agent.attempt(1)).request.context.claims).toEqual({ plan: 'gold' })
    await user.reaches(again.id, { rerun_of: id, conversation_id: 'c' })
  })

  it('sends you from a child run to its parent', async () => {
    const agent = await rawAgent(echoOrHold)
    const pair = await startSecured({
      worker: { may_call: ['helper'] },
      agents: { helper: agent.config },
    })
    const parent = await held(pair, await login())
    const asParent = asAgent(parent.attempt)
    const child = await held({ ...pair, agent }, asParent, { agent_id: 'helper' })
    child.attempt.fail()
    await caller(pair.gateway.url, await sign()).reaches(child.id, { status: 'failed' })
    for (const headers of [admin, asParent]) {
      expect(await rerun(pair.gateway.url, child.id, headers)).toMatchObject({
        status: 409,
        error: expect.stringContaining(`Rerun its parent, ${parent.id}`),
      })
    }
  })
})
