import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { onPostgres, startGateway } from '../support/gateway.js'
import { latch } from '../support/latch.js'
import { echoOrHold, hold, rawAgent, type Script } from '../support/raw-agent.js'
import { inServer } from '../support/stored.js'
import { cluster, missing } from './rig.js'

/**
 * An agent that works for a moment, and notes the most that its runs ever weighed together. Its first
 * runs wait until they weigh `full`.
 */
function scales(weights: Record<string, number>, full: number) {
  const load = { now: 0, most: 0 }
  const { opened: filled, open: fill } = latch()
  const script: Script = async (attempt) => {
    const weight = weights[attempt.request.agent_id]!
    load.most = Math.max(load.most, (load.now += weight))
    attempt.begin()
    if (load.now >= full) fill()
    await filled
    await sleep(30)
    load.now -= weight
    attempt.complete()
  }
  return { load, script, filled }
}

describe.skipIf(missing)('across gateways', () => {
  it('max_concurrent holds', async () => {
    const { load, script } = scales({ worker: 1 }, 2)
    const { agent, node } = await cluster(script, { worker: { max_concurrent: 2 } })
    const nodes = await Promise.all([node(), node(), node()])
    const replies = await Promise.all(Array.from({ length: 24 }, (_, n) => nodes[n % 3]!.call()))
    expect(replies.filter(({ status }) => status !== 200)).toEqual([])
    expect([load.most, agent.attempts.length]).toEqual([2, 24])
  })

  it('a pool is never overdrawn, and all that wait for it are served', async () => {
    const { load, script, filled } = scales({ worker: 6, small: 3 }, 9)
    const { node } = await cluster(script, {
      resources: { gpu: { memory_mb: 10 } },
      worker: { memory_per_agent_mb: 6 },
      agents: { small: { ...(await rawAgent(script)).config, memory_per_agent_mb: 3 } },
    })
    const nodes = await Promise.all([node(), node(), node()])
    const call = (n: number) => nodes[n % 3]!.call({ agent_id: n % 2 ? 'worker' : 'small' })
    // One of each comes first, since two large runs in a row would never fill the pool.
    const calls = [call(0), call(1)]
    await filled
    for (let n = 2; n < 18; n++) calls.push(call(n))
    expect((await Promise.all(calls)).filter(({ status }) => status !== 200)).toEqual([])
    expect(load.most).toBe(9)
  })

  it('runs start by priority, and then in order', async () => {
    const { agent, node } = await cluster(echoOrHold, { worker: { max_concurrent: 1 } })
    const nodes = await Promise.all([node(), node()])
    await nodes[0].start({ input: { hold: true } })
    const first = await agent.attempt()
    for (const [n, priority] of ['low', 'normal', 'high', 'normal', 'high', 'low'].entries()) {
      await nodes[n % 2]!.start({ input: { n }, meta: { priority } })
    }
    first.complete()
    await agent.attempt(6)
    expect(agent.attempts.slice(1).map(({ request }) => request.input.n)).toEqual([
      2, 4, 1, 3, 0, 5,
    ])
  })

  it('max_live_runs holds', async () => {
    const { node } = await cluster(hold, { paperclip: { max_live_runs: 1 } })
    const [a, b] = await Promise.all([node(), node()])
    await a.start()
    expect((await b.call()).code).toBe('overloaded')
  })

  it.each(['deletion', 'retention'])('%s leaves nothing of a run in the store', async (how) => {
    const { agent, config, node, redis, postgres } = await cluster(echoOrHold, {
      resources: { gpu: { memory_mb: 1 } },
      work: { idempotent: true },
      worker: { fallback: ['cache'], memory_per_agent_mb: 1, retry: { base_delay_ms: 0 } },
    })
    const [a, b] = await Promise.all([node(), node()])
    await a.run({ context: { session_id: 'chat' } })
    const held = await b.start({ input: { hold: true } })
    await b.reaches(held, { status: 'running' })
    await b.cancel(await a.start())
    await a.cancel(held)
    agent.script = (attempt) => attempt.begin().cut()
    expect((await b.run({ input: { lost: true } })).code).toBe('interrupted')

    const paperclip = { retention_ms: 0, cleanup_interval_ms: 20 }
    if (how === 'retention') await startGateway({ ...config, paperclip })
    else expect((await a.delete('/runs?user_id=local')).status).toBe(204)
    await expect.poll(() => b.list()).toEqual([])
    if (onPostgres) {
      // News names its runs for half a minute.
      await postgres.sql("UPDATE paperclip.news SET at = at - interval '1 minute'")
      const rows = () => inServer({ ...config.store, schema: 'paperclip' })
      return expect.poll(async () => (await rows()).match(/.{0,80}pc-[\da-f]{8}/g)).toBeNull()
    }
    const lasting =
      /:(format|generation|count|served|values|value:.*|bull:[\w-]+:(meta|id|events|marker|stalled.*))$/
    const left = async () => (await redis.client.keys('*')).filter((key) => !lasting.test(key))
    await expect.poll(left).toEqual([])
  })

  it.skipIf(onPostgres)('connections to Redis do not grow with watchers or runs', async () => {
    const { node, redis } = await cluster(hold)
    const [a, b] = await Promise.all([node(), node()])
    const connections = async () => `${await redis.client.client('LIST')}`.split('\n').length
    await a.reaches(await a.start(), { status: 'running' })
    const before = await connections()
    const ids = await Promise.all(Array.from({ length: 20 }, () => a.start()))
    const watchers = ids.flatMap((id) => [a, b, b].map((it) => it.watch(`/runs/${id}/events`)))
    for (const watcher of await Promise.all(watchers)) await watcher.until('started')
    await Promise.all(ids.map(() => b.watch('/events')))
    expect(await connections()).toBe(before)
  })
})
