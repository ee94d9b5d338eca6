import { describe, expect, it } from 'vitest'
import { request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { echoOrHold, hold, rawAgent } from '../support/raw-agent.js'

const held = { input: { hold: true } }
const worker = { max_concurrent: 1 }

describe('max_concurrent', () => {
  it('defers the runs past it, and starts them by priority, then in order', async () => {
    const { gateway, agent } = await startPair(echoOrHold, { worker })
    await gateway.reaches(await gateway.start(held), { status: 'running' })
    const ids = []
    for (const [n, priority] of ['low', undefined, 'high', 'normal', 'high', 'low'].entries()) {
      const { body } = await gateway.post(request({ input: { n }, meta: { priority } }), {
        prefer: 'respond-async',
      })
      expect(body.payload.status).toBe('deferred')
      ids.push(body.payload.paperclip_id)
    }
    expect(await gateway.list('status=queued')).toHaveLength(6)
    ;(await agent.attempt()).complete()
    for (const id of ids)
      expect(names(await gateway.journal(id))).toEqual(['queued', 'started', 'completed'])
    expect(agent.attempts.slice(1).map(({ request }) => request.input.n)).toEqual([
      2, 4, 1, 3, 0, 5,
    ])
  })

  it('uses every slot and no more under a burst', async () => {
    const { gateway, agent } = await startPair(hold, { worker: { max_concurrent: 3 } })
    const replies = Promise.all(Array.from({ length: 40 }, () => gateway.call()))
    const count = async (status: string) => (await gateway.list(`status=${status}&limit=40`)).length
    const load = async () => [await count('running'), await count('queued'), agent.attempts.length]
    for (let ended = 0; ended < 40; ended++) {
      const running = Math.min(3, 40 - ended)
      await expect.poll(load).toEqual([running, 40 - ended - running, ended + running])
      agent.attempts[ended]!.complete()
    }
    expect((await replies).map(({ status }) => status)).toEqual(Array(40).fill(200))
  })

  it.each<[string, (gateway, attempt, id: string) => unknown]>([
    ['fails', (_, attempt) => attempt.fail()],
    ['is cut', (_, attempt) => attempt.cut()],
    ['is cancelled', (gateway, _, id) => gateway.cancel(id)],
    ['is deleted', (gateway, _, id) => gateway.delete(`/runs/${id}`)],
  ])('frees the slot of a run that %s', async (_, end) => {
    const { gateway, agent } = await startPair(echoOrHold, { worker })
    const [first, second] = [await gateway.start(held), await gateway.start()]
    await end(gateway, await agent.attempt(), first)
    expect(names(await gateway.journal(second)).at(-1)).toBe('completed')
  })

  it("counts a fallback against the backup's limit, and frees the first agent", async () => {
    const backup = await rawAgent(echoOrHold)
    const { gateway, agent } = await startPair((attempt) => attempt.begin().fail(), {
      worker: { ...worker, fallback: ['backup'] },
      agents: { backup: { ...backup.config, ...worker } },
    })
    await gateway.start({ agent_id: 'backup', ...held })
    await backup.attempt()
    const streams = [await gateway.stream(), await gateway.stream()]
    for (const stream of streams) await stream.until('retrying')
    expect([agent.attempts.length, backup.attempts.length]).toEqual([2, 1])
    backup.attempts[0].complete()
    for (const stream of streams) expect(names(await stream.all()).at(-1)).toBe('completed')
  })
})

it('max_live_runs refuses as overloaded until a run ends', async () => {
  const { gateway } = await startPair(hold, { paperclip: { max_live_runs: 3 } })
  const start = () => gateway.post(request(), { prefer: 'respond-async' })
  const replies = await Promise.all(Array.from({ length: 8 }, start))
  const refused = replies.filter(({ status }) => status !== 202)
  expect(refused).toMatchObject(Array(5).fill({ status: 503, code: 'overloaded' }))
  expect(refused[0].headers.get('retry-after')).toMatch(/^\d+$/)
  await gateway.cancel((await gateway.list())[0])
  expect((await start()).status).toBe(202)
})
