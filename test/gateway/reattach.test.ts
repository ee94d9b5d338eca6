import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import {
  echo,
  holdAndResume,
  rawAgent,
  resumableContract,
  type Script,
} from '../support/raw-agent.js'

async function configure(work?: object, settings?: object) {
  const agent = await rawAgent(holdAndResume, resumableContract(work))
  return {
    agent,
    config: { agents: { worker: { ...agent.config, timeout_ms: 600_000, ...settings } } },
  }
}

/** A run whose agent has sent `started` and the text "a". */
async function midAnswer<
  Gateway extends Pick<Awaited<ReturnType<typeof startGateway>>, 'start' | 'reaches'>,
>(start: (config: object) => Promise<Gateway>, work?: object, settings?: object) {
  const { agent, config } = await configure(work, settings)
  const gateway = await start(config)
  const id = await gateway.start({ input: { n: 1 } })
  const first = (await agent.attempt()).emit('delta', { text: 'a' }, { seq: 2 })
  await gateway.reaches(id, { last_seq: 2 })
  return { agent, gateway, id, first }
}

const forgets: Script = (attempt) =>
  'resume_after' in attempt.request
    ? attempt.reject({ code: 'unknown_run', error: 'No such run' })
    : echo(attempt)
const unavailable: Script = ({ response }) => response.writeHead(503).end()

describe('a broken connection to a resumable agent', () => {
  it('is mended by the same request, with resume_after and a rising epoch', async () => {
    const { agent, gateway, id, first } = await midAnswer(startGateway)
    first.cut()
    const second = await agent.attempt(1)
    const { context, meta, ...same } = first.request
    expect(first.request).not.toHaveProperty('epoch')
    expect(second.request).toMatchObject({ ...same, attempt: 1, resume_after: 2 })
    expect(second.request.meta.timeout_ms).toBeLessThan(meta.timeout_ms)
    expect(second.headers['paperclip-id']).toBe(id)

    second.emit('delta', { text: 'a' }, { seq: 2 }).emit('delta', { text: 'b' }, { seq: 3 }).cut()
    const third = await agent.attempt(2)
    expect(third.request.resume_after).toBe(3)
    expect(third.request.epoch).toBeGreaterThan(second.request.epoch)
    third.complete()
    const events = await gateway.journal(id)
    expect(names(events)).toEqual(['started', 'delta', 'delta', 'completed'])
    expect(textOf(events)).toBe('ab')
    expect(agent.cancels).toEqual([])
  })

  it('includes a gap in seq', async () => {
    const { agent, gateway, id, first } = await midAnswer(startGateway)
    first.emit('delta', { text: 'c' }, { seq: 4 })
    const second = await agent.attempt(1)
    expect(second.request.resume_after).toBe(2)
    second
      .emit('delta', { text: 'b' }, { seq: 3 })
      .emit('delta', { text: 'c' }, { seq: 4 })
      .complete()
    expect(textOf(await gateway.journal(id))).toBe('abc')
  })

  it('resumes after 0 if it broke before the handshake', async () => {
    const { agent, config } = await configure()
    agent.script = (attempt) => ('resume_after' in attempt.request ? echo(attempt) : attempt.cut())
    const { events } = await (await startGateway(config)).run()
    expect(names(events)).toEqual(['started', 'completed'])
    expect(agent.attempts[1]!.request).toMatchObject({ attempt: 1, resume_after: 0 })
  })

  it.each([
    [false, 'started delta failed', [1, 1]],
    [true, 'started delta retrying started completed', [1, 1, 2]],
  ])('with unknown_run and idempotent: %s reads "%s"', async (idempotent, journal, attempts) => {
    const { agent, gateway, id, first } = await midAnswer(startGateway, { idempotent })
    agent.script = forgets
    first.cut()
    const events = await gateway.journal(id)
    expect(names(events).join(' ')).toBe(journal)
    expect((events[2].payload.failure ?? events[2].payload).code).toBe('interrupted')
    expect(agent.attempts.map(({ request }) => request.attempt)).toEqual(attempts)
  })

  it('with any other refusal is interrupted, and the agent is told to stop', async () => {
    const { agent, gateway, id, first } = await midAnswer(startGateway)
    agent.script = (attempt) => attempt.reject({ error: 'Not now' })
    first.cut()
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('interrupted')
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id, attempt: 1 }])
  })

  it('has no handshake deadline', async () => {
    const clock = skippableClock()
    const { agent, gateway, id, first } = await midAnswer(
      startGateway,
      {},
      { handshake_timeout_ms: 5000 },
    )
    agent.script = () => {}
    first.cut()
    const second = await agent.attempt(1)
    await clock.skip(6000)
    second.handshake().complete()
    expect(names(await gateway.journal(id))).toEqual(['started', 'delta', 'completed'])
  })

  it('includes 15 s of silence, which a blank line puts off', async () => {
    const clock = skippableClock()
    const { agent, first } = await midAnswer(startGateway)
    for (let beat = 0; beat < 4; beat++) {
      await clock.skip(5000)
      first.line('')
      await sleep(50)
    }
    expect(agent.attempts).toHaveLength(1)
    await clock.skip(15_000)
    expect((await agent.attempt(1)).request.resume_after).toBe(2)
    await expect.poll(() => first.closed).toBe(true)
  })

  it('is tried for 60 s, and then the run is interrupted and the agent told to stop', async () => {
    const clock = skippableClock()
    const { agent, gateway, id, first } = await midAnswer(startGateway)
    agent.script = unavailable
    first.cut()
    await agent.attempt(2)
    await clock.skip(45_000)
    await agent.attempt(agent.attempts.length)
    expect((await gateway.snapshot(id)).status).toBe('running')
    await clock.skip(15_000)
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('interrupted')
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id, attempt: 1 }])
  })

  it('does not keep a cancel from the agent', async () => {
    const { agent, gateway, id, first } = await midAnswer(startGateway)
    agent.script = unavailable
    first.cut()
    await agent.attempt(1)
    expect((await gateway.cancel(id)).body.status).toBe('cancelled')
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id }])
  })
})

describe('after SIGKILL', () => {
  it('the events sent while the gateway was dead are there, and the work began once', async () => {
    const { agent, gateway, id, first } = await midAnswer(spawnGateway)
    const kept = [...'abcd'].map((text, index) =>
      first.event('delta', { text }, { seq: index + 2 }),
    )
    await gateway.stop('SIGKILL')
    first.line(kept[1]).line(kept[2])
    agent.script = (attempt) =>
      attempt
        .handshake()
        .line(kept.filter(({ payload }: any) => payload.seq > attempt.request.resume_after))
        .complete()
    const events = await (await gateway.successor()).journal(id)
    expect(textOf(events)).toBe('abcd')
    expect(new Set(events.map(({ attempt }) => attempt))).toEqual(new Set([1]))
    expect(agent.attempts.map(({ request }) => request.resume_after)).toEqual([undefined, 2])
    expect(agent.cancels).toEqual([])
  })

  it('the epoch goes on rising', async () => {
    const { agent, gateway, first } = await midAnswer(spawnGateway)
    first.cut()
    const { epoch } = (await agent.attempt(1)).request
    await gateway.crashAndRestart()
    expect((await agent.attempt(2)).request.epoch).toBeGreaterThan(epoch)
  })

  it('the attempt keeps its contract and its slot', async () => {
    const { agent, gateway, id } = await midAnswer(
      spawnGateway,
      { events: { page: {} } },
      { max_concurrent: 1 },
    )
    const waiting = await gateway.start({ meta: { priority: 'high' } })
    agent.contract = { ...resumableContract(), version: '2.0.0' }
    const next = await gateway.crashAndRestart()
    const resumed = (await agent.attempt(1)).emit('page', {})
    await next.reaches(id, { last_seq: 3, status: 'running' })
    expect(agent.attempts).toHaveLength(2)
    resumed.complete()
    expect((await agent.attempt(2)).request.paperclip_id).toBe(waiting)
  })

  it('a retry comes when it is due, and no sooner', async () => {
    const { agent, gateway, id, first } = await midAnswer(spawnGateway)
    first.fail({ retry_strategy: { type: 'exponential_backoff', base_delay_ms: 1500 } })
    await gateway.reaches(id, { attempt: 2 })
    agent.script = echo
    const [, , retrying, started] = await (await gateway.crashAndRestart()).journal(id)
    expect(started).toMatchObject({ event: 'started', attempt: 2 })
    const waited = Date.parse(started.timestamp) - Date.parse(retrying.timestamp)
    expect(waited).toBeGreaterThanOrEqual(retrying.payload.delay_ms - 5)
  })

  it('deadlines still count from the start, of a run in flight and of one in line', async () => {
    const { agent, gateway, id } = await midAnswer(spawnGateway, {}, { max_concurrent: 1 })
    const waiting = await gateway.start({ meta: { timeout_ms: 100_000 } })
    await gateway.stop('SIGKILL')
    const clock = skippableClock()
    await clock.skip(586_000)
    const next = await gateway.successor()
    expect(await next.journal(waiting)).toMatchObject([
      { event: 'queued' },
      { payload: { code: 'timeout' } },
    ])
    expect((await agent.attempt(1)).request.meta.timeout_ms).toBeLessThan(14_000)
    await clock.skip(14_000)
    expect((await next.journal(id)).at(-1).payload.code).toBe('timeout')
  })

  it('a cancel that the agent has not had is delivered', async () => {
    const { agent, gateway, id } = await midAnswer(spawnGateway)
    agent.cancelStatus = 404
    await gateway.cancel(id, 'Stop')
    await gateway.stop('SIGKILL')
    await sleep(50)
    agent.cancels.length = 0
    agent.cancelStatus = 204
    const next = await gateway.successor()
    await expect.poll(() => agent.cancels[0]).toMatchObject({ paperclip_id: id, reason: 'Stop' })
    expect(names(await next.journal(id)).at(-1)).toBe('cancelled')
    expect(agent.attempts).toHaveLength(1)
  })

  it('a cancel that overtook its request still stops it', async () => {
    const { agent, config } = await configure()
    const gateway = await spawnGateway(config)
    const paperclip_id = `pc-${crypto.randomUUID()}`
    expect((await gateway.cancel(paperclip_id)).code).toBe('unknown_run')
    expect((await (await gateway.crashAndRestart()).call({ paperclip_id })).code).toBe('cancelled')
    expect(agent.attempts).toEqual([])
  })
})
