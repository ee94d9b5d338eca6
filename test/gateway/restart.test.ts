import { describe, expect, it } from 'vitest'
import { spawnGateway } from '../support/gateway-process.js'
import { onSharedStore, startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { contractWith, echo, echoOrHold, hold, rawAgent } from '../support/raw-agent.js'

async function killable(script, work?: object, settings?: object) {
  const agent = await rawAgent(script, contractWith(work))
  const config = { agents: { worker: { ...agent.config, timeout_ms: 120_000, ...settings } } }
  const gateway = await spawnGateway(config)
  const restart = async () => {
    await gateway.stop('SIGKILL')
    agent.script = echo
    return startGateway(config, gateway.folder)
  }
  return { agent, gateway, restart }
}

describe('after SIGKILL', () => {
  it('an ended run reads back whole, and its id still joins it', async () => {
    const { agent, gateway, restart } = await killable(echo)
    const { id, events, body } = await gateway.run({ input: { a: 1 } })
    const snapshot = await gateway.snapshot(id)
    const next = await restart()
    expect(await next.journal(id)).toEqual(events)
    expect(await next.snapshot(id)).toEqual(snapshot)
    expect((await next.call({ paperclip_id: id, input: { a: 1 } })).body).toEqual(body)
    expect(agent.attempts).toHaveLength(1)
  })

  it('queued runs go on, in their order, with their context', async () => {
    const { agent, gateway, restart } = await killable(echoOrHold, {}, { max_concurrent: 1 })
    await gateway.start({ input: { hold: true } })
    await agent.attempt()
    const ids = []
    for (const [n, priority] of ['low', 'normal', 'high', 'normal'].entries())
      ids.push(await gateway.start({ context: { n }, meta: { priority } }))
    const next = await restart()
    for (const id of ids)
      expect(names(await next.journal(id))).toEqual(['queued', 'started', 'completed'])
    expect(agent.attempts.slice(1).map(({ request }) => request.context.n)).toEqual([2, 1, 3, 0])
  })

  it.each([
    [true, 'started delta retrying started completed', 2],
    [false, 'started delta failed', 1],
  ])('a run in flight with idempotent: %s reads "%s"', async (idempotent, journal, attempts) => {
    const { agent, gateway, restart } = await killable(hold, { idempotent })
    const stream = await gateway.stream()
    ;(await agent.attempt()).emit('delta', { text: 'seen' })
    const { paperclip_id } = await stream.until('delta')
    const events = await (await restart()).journal(paperclip_id)
    expect(names(events).join(' ')).toBe(journal)
    expect(events.slice(0, 2)).toEqual(stream.events)
    expect((events[2].payload.failure ?? events[2].payload).code).toBe('interrupted')
    expect(agent.attempts).toHaveLength(attempts)
  })

  it('an attempt that was sent and never acknowledged is not sent again', async () => {
    const { agent, gateway, restart } = await killable(() => {})
    const id = await gateway.start()
    await agent.attempt()
    expect(await (await restart()).journal(id)).toMatchObject([
      { payload: { code: 'interrupted' } },
    ])
    expect(agent.attempts).toHaveLength(1)
  })
})

it.skipIf(onSharedStore)('a second gateway on one SQLite file is refused by name', async () => {
  const config = { store: { type: 'sqlite', path: 'shared.db' }, agents: {} }
  const first = await spawnGateway(config)
  await expect(spawnGateway(config, first.folder)).rejects.toThrow(/Exit code [1-9].*shared\.db/s)
  expect(await first.list()).toEqual([])
})
