import { describe, expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { spawnGateway } from '../support/gateway-process.js'
import { names, textOf } from '../support/journal.js'
import {
  contractWith,
  echo,
  holdAndResume,
  rawAgent,
  resumableContract,
} from '../support/raw-agent.js'

/** Longer than a test may take, so a stop that waits it out fails the test. */
const FOR_EVER = 600_000

async function working(contract: object, shutdown_grace_ms: number) {
  const agent = await rawAgent(holdAndResume, contract)
  const worker = { ...agent.config, max_concurrent: 1, timeout_ms: FOR_EVER }
  const gateway = await spawnGateway({ agents: { worker }, paperclip: { shutdown_grace_ms } })
  const stream = await gateway.stream()
  const attempt = (await agent.attempt()).emit('delta', { text: 'a' })
  const { paperclip_id: id } = await stream.until('delta')
  const unready = () =>
    expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status).toBe(503)
  return { agent, gateway, stream, attempt, id, unready }
}

describe('on SIGTERM', () => {
  it('the gateway turns unready and takes no new runs, while those in flight finish', async () => {
    const { gateway, stream, attempt, id, unready } = await working(contractWith(), FOR_EVER)
    const exited = gateway.stop('SIGTERM')
    await unready()
    expect((await fetch(`${gateway.url}/healthz`)).status).toBe(200)
    const paperclip_id = newId()
    const refused = await gateway.call({ paperclip_id }, { accept: 'text/event-stream' })
    expect([refused.status, refused.code, refused.headers.has('retry-after')]).toEqual([
      503,
      'overloaded',
      true,
    ])
    expect(await gateway.list()).toEqual([id])

    const joined = await gateway.stream({ paperclip_id: id })
    attempt.complete()
    for (const reader of [stream, joined])
      expect(names(await reader.all())).toEqual(['started', 'delta', 'completed'])
    expect(await exited).toBe(0)
  })

  it('the last reply arrives whole, however large', async () => {
    const { agent, gateway, attempt, id, unready } = await working(contractWith(), FOR_EVER)
    attempt.complete()
    await gateway.journal(id)
    const reply = gateway.call()
    const last = await agent.attempt(1)
    const exited = gateway.stop('SIGTERM')
    await unready()
    last.complete('x'.repeat(9_000_000))
    expect((await reply).data).toHaveLength(9_000_000)
    expect(await exited).toBe(0)
  })

  it('answers and cancels still work, and a run in line is left for the successor', async () => {
    const { agent, gateway, attempt, id, unready } = await working(contractWith(), FOR_EVER)
    const waiting = await gateway.start()
    attempt.ask()
    await gateway.reaches(id, { status: 'input_required' })
    const exited = gateway.stop('SIGTERM')
    await unready()
    await gateway.answer(id, true)
    await expect.poll(() => agent.answers).toHaveLength(1)
    expect((await gateway.cancel(id)).body.status).toBe('cancelled')
    expect(await exited).toBe(0)
    expect(agent.attempts).toHaveLength(1)
    agent.script = echo
    expect(names(await (await gateway.successor()).journal(waiting))).toEqual([
      'queued',
      'started',
      'completed',
    ])
  })

  it('a resumable attempt is left for the successor at once', async () => {
    const { agent, gateway, stream, id } = await working(resumableContract(), FOR_EVER)
    expect(await gateway.stop('SIGTERM')).toBe(0)
    expect(names(await stream.all())).toEqual(['started', 'delta'])
    const next = await gateway.successor()
    const resumed = await agent.attempt(1)
    expect(resumed.request).toMatchObject({ attempt: 1, resume_after: 2 })
    resumed.emit('delta', { text: 'b' }, { seq: 3 }).complete()
    expect(textOf(await next.journal(id))).toBe('ab')
    expect(agent.cancels).toEqual([])
  })

  it('a caller that waits for a run which is left gets overloaded, and its id', async () => {
    const agent = await rawAgent(holdAndResume, resumableContract())
    const gateway = await spawnGateway({ agents: { worker: agent.config } })
    const reply = gateway.call()
    const { paperclip_id } = (await agent.attempt()).request
    await gateway.stop('SIGTERM')
    expect(await reply).toMatchObject({
      status: 503,
      metadata: { code: 'overloaded', paperclip_id },
    })
  })

  it('a caller that waits for a run which is cut off gets interrupted', async () => {
    const agent = await rawAgent(holdAndResume)
    const gateway = await spawnGateway({ agents: { worker: agent.config } })
    const reply = gateway.call()
    await agent.attempt()
    await gateway.stop('SIGTERM')
    expect(await reply).toMatchObject({ status: 502, code: 'interrupted' })
  })

  it.each([
    [false, 'started delta failed'],
    [true, 'started delta retrying started completed'],
  ])(
    'past shutdown_grace_ms, a run with idempotent: %s reads "%s"',
    async (idempotent, journal) => {
      const { agent, gateway, stream, attempt, id } = await working(
        contractWith({ idempotent }),
        100,
      )
      expect(await gateway.stop('SIGTERM')).toBe(0)
      const { payload } = (await stream.all())[2]
      expect((payload.failure ?? payload).code).toBe('interrupted')
      await expect.poll(() => attempt.closed).toBe(true)
      agent.script = echo
      expect(names(await (await gateway.successor()).journal(id)).join(' ')).toBe(journal)
    },
  )
})
