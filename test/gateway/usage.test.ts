import { describe, expect, it } from 'vitest'
import { login, startSecured } from '../auth/rig.js'
import { RETRY } from '../support/durable-agent.js'
import { startPair } from '../support/gateway.js'
import { hold, rawAgent, type Attempt, type Script } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'

const use = (attempt: Attempt, input_tokens: number, model?: string) =>
  attempt.emit('paperclip_usage', { input_tokens, output_tokens: 1, model })
const spend: Script = (attempt) =>
  use(attempt.begin(), attempt.request.input.tokens ?? 10).complete()
const total = (key: unknown, runs: number, input_tokens: number, output_tokens: number) => ({
  key,
  runs,
  input_tokens,
  output_tokens,
})

describe('usage', () => {
  it('is summed over failed attempts, a backup and a cancel', async () => {
    const backup = await rawAgent((attempt) => use(use(attempt.begin(), 100, 'small'), 1_000))
    const { gateway } = await startPair(
      (attempt) =>
        use(attempt.begin(), 10, 'large').fail(attempt.request.attempt === 1 ? RETRY : {}),
      { worker: { fallback: ['backup'] }, agents: { backup: backup.config } },
    )
    const id = await gateway.start()
    const usage = { input_tokens: 1_120, output_tokens: 4 }
    await gateway.reaches(id, { usage })
    expect((await gateway.cancel(id)).body.usage).toEqual(usage)

    const by = async (key: string) => (await gateway.get(`/usage?by=${key}`)).body.usage
    expect(await by('user')).toEqual([total('local', 1, 1_120, 4)])
    expect(await by('agent')).toEqual([total('backup', 1, 1_100, 2), total('worker', 1, 20, 2)])
    expect(await by('model')).toEqual([
      total(null, 1, 1_000, 1),
      total('small', 1, 100, 1),
      total('large', 1, 20, 2),
    ])
    const metrics = await (await fetch(`${gateway.url}/metrics`)).text()
    expect(metrics).toContain('paperclip_tokens_total{agent_id="backup",type="input"} 1100\n')
  })

  it('outlasts retention, and is found by time', async () => {
    const { gateway } = await startPair(spend, {
      paperclip: { retention_ms: 0, cleanup_interval_ms: 20 },
    })
    await gateway.start({ input: { tokens: 1 } })
    await expect.poll(() => gateway.list()).toEqual([])
    const between = new Date().toISOString()
    await gateway.start({ input: { tokens: 2 } })
    await expect.poll(() => gateway.list()).toEqual([])
    const tokens = async (query: string) =>
      (await gateway.get(`/usage?${query}`)).body.usage[0]?.input_tokens
    const queries = [
      '',
      `until=${between}`,
      `since=${between}`,
      `since=${between.replace('Z', '+00:00')}`,
      'until=2001-01-01',
    ]
    expect(await Promise.all(queries.map(tokens))).toEqual([3, 1, 2, 2, undefined])
    for (const query of ['by=colour', 'since=01/02/2025', 'until=2025-03-01T09:30', 'model=x'])
      expect((await gateway.get(`/usage?${query}`)).metadata.error).toContain(query.split('=')[0])
  })

  it("is the caller's own, and an erased user's stays without the name", async () => {
    const { gateway } = await startSecured({}, spend)
    const [ada, bob] = [await login({ sub: 'ada-lovelace' }), await login({ sub: 'bob' })]
    const admin = await login({ sub: 'root', scope: 'paperclip:admin' })
    for (const who of [ada, ada, bob]) await gateway.call({}, who)
    const seenBy = async (who) => (await gateway.get('/usage', who)).body.usage
    expect(await seenBy(bob)).toEqual([total('bob', 1, 10, 1)])
    expect(await seenBy(admin)).toEqual([total('ada-lovelace', 2, 20, 2), total('bob', 1, 10, 1)])
    await fetch(`${gateway.url}/api/paperclip/runs?user_id=ada-lovelace`, {
      method: 'DELETE',
      headers: ada,
    })
    expect(await seenBy(ada)).toEqual([])
    expect(await seenBy(admin)).toEqual([total(null, 2, 20, 2), total('bob', 1, 10, 1)])
    await gateway.instance.close()
    expect(await storedIn(gateway.folder)).not.toContain('lovelace')
  })

  it('names only so many models, and loses no token', async () => {
    const { gateway } = await startPair((attempt) => {
      attempt.begin()
      for (let at = 0; at < 40; at++) use(attempt, 1, `m${at}`)
      attempt.complete()
    })
    await gateway.call()
    const { usage } = (await gateway.get('/usage?by=model')).body
    expect([usage.length, usage[0]]).toEqual([33, total(null, 1, 8, 8)])
  })

  it.each([-1, 1.5, '3', 2 ** 40])('of %j tokens breaks the protocol', async (tokens) => {
    const { agent, gateway } = await startPair(hold)
    const id = await gateway.start()
    use(await agent.attempt(), tokens as number)
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('invalid_execution_flow')
    expect(await gateway.snapshot(id)).not.toHaveProperty('usage')
  })
})
