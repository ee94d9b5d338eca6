import { expect, it } from 'vitest'
import { createClient } from '../../src/client/index.js'
import { newId, request } from '../support/caller.js'
import { skippableClock } from '../support/clock.js'
import { reply, saidIn, turn } from '../support/conversation.js'
import { startGateway, startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { DAY_MS, sdkPair } from './sdk-durable-setup.js'

const ahead = (ms: number) => new Date(Date.now() + ms).toISOString()

it('parks a run with its clock stopped, through a restart, and then begins its first attempt', async () => {
  const agent = await rawAgent()
  const config = { agents: { worker: agent.config } }
  const first = await startGateway(config)
  const start_at = ahead(DAY_MS)
  const id = await first.start({ meta: { start_at, timeout_ms: 60_000 } })
  await first.instance.close()

  const { setTime } = skippableClock()
  const second = await startGateway(config, first.folder)
  expect(await second.snapshot(id)).toMatchObject({ status: 'queued', wake_at: start_at })
  expect(agent.attempts).toHaveLength(0)
  // An hour late, which costs the run nothing.
  setTime(Date.parse(start_at) + 3_600_000)
  const events = await second.journal(id)
  expect(events).toMatchObject([
    { event: 'queued', payload: { wake_at: start_at } },
    { event: 'started', attempt: 1 },
    { event: 'completed' },
  ])
  expect(agent.attempts[0]!.request.meta).toEqual({ timeout_ms: expect.any(Number) })
  expect(agent.attempts[0]!.request.meta.timeout_ms).toBeGreaterThan(30_000)
  expect(await second.snapshot(id)).not.toHaveProperty('wake_at')
})

it('takes no room among the live runs, outlasts a caller who hangs up, and can be cancelled', async () => {
  const { agent, gateway } = await startPair(echoOrHold, { paperclip: { max_live_runs: 1 } })
  const [paperclip_id, start_at] = [newId(), ahead(DAY_MS)]
  const fields = { paperclip_id, meta: { start_at } }
  const hangUp = new AbortController()
  const waiting = gateway.post(request(fields), {}, hangUp.signal)
  await gateway.reaches(paperclip_id, { wake_at: start_at })
  hangUp.abort()
  await expect(waiting).rejects.toThrow()

  expect((await gateway.call()).status).toBe(200)
  const again = await gateway.call(fields, { prefer: 'respond-async' })
  expect(again.body.payload).toMatchObject({ paperclip_id, status: 'deferred' })
  expect((await gateway.cancel(paperclip_id, 'not now')).body).toMatchObject({
    status: 'cancelled',
    response: { metadata: { error: 'The run was cancelled: not now' } },
  })
  expect(await gateway.snapshot(paperclip_id)).not.toHaveProperty('wake_at')
  expect(names(await gateway.journal(paperclip_id))).toEqual(['queued', 'cancelled'])
  expect(agent.attempts).toHaveLength(1)
})

it('starts now for a past time, and refuses a bad or distant one by name', async () => {
  const { gateway } = await startPair()
  const { events } = await gateway.run({ meta: { start_at: '2020-03-01T09:30:00.123456+01:00' } })
  expect(names(events)).toEqual(['started', 'completed'])
  const bad = ['soon', '', '2030-03-01', '2030-03-01T09:30:00', '2027-02-30T00:00:00Z', 1e12, null]
  for (const start_at of [...bad, ahead(367 * DAY_MS)]) {
    const { status, metadata } = await gateway.call({ meta: { start_at } })
    expect([status, metadata.code]).toEqual([400, 'invalid_request'])
    expect(metadata.error).toMatch(/meta\/start_at must be (a time with its zone|at most a year)/)
  }
  expect(await gateway.list()).toHaveLength(1)
})

it('takes a Date from the client, whose call waits for the result', async () => {
  const { gateway } = await startPair()
  const client = createClient({ url: gateway.url })
  const start_at = new Date(Date.now() + 300)
  expect((await client.call('worker', 'work', { n: 1 }, { start_at })).data).toEqual({ n: 1 })
  expect(Date.now()).toBeGreaterThanOrEqual(start_at.getTime())
  const invalid = client.call('worker', 'work', {}, { start_at: new Date(NaN) })
  await expect(invalid).rejects.toThrow(/start_at/)
})

it('keeps the place of a turn, which waits for both its time and the turns before it', async () => {
  const { setTime } = skippableClock()
  const { agent, gateway } = await startPair(reply, { paperclip: { timeout_ms: DAY_MS } })
  const held = await gateway.start(turn('hold'))
  const [soon, late] = [ahead(600_000), ahead(1_200_000)]
  const second = await gateway.start(turn('second', { start_at: soon }))
  const third = await gateway.start(turn('third', { start_at: late }))
  const fourth = await gateway.start(turn('fourth'))
  await agent.attempt(0)

  setTime(Date.parse(soon))
  await expect.poll(() => gateway.snapshot(second)).not.toHaveProperty('wake_at')
  expect(agent.attempts).toHaveLength(1)
  await gateway.cancel(held)
  await gateway.journal(second)
  await gateway.run(turn('elsewhere', { conversation_id: 'c2' }))
  expect(await gateway.snapshot(third)).toMatchObject({ status: 'queued', wake_at: late })

  setTime(Date.parse(late))
  await gateway.journal(fourth)
  expect(agent.attempts.map(saidIn)).toEqual(['hold', 'second', 'elsewhere', 'third', 'fourth'])
})

it("stops the clock of a child's parent, and ends with that parent", async () => {
  const { setTime } = skippableClock()
  const start_at = new Date(Date.now() + DAY_MS)
  const { gateway } = await sdkPair(
    async (_, run) => (await run.call('helper', 'work', {}, { start_at })).data,
    { helper: () => 'done' },
  )
  async function parentAndChild() {
    const id = await gateway.start({ meta: { timeout_ms: 60_000 } })
    await expect.poll(() => gateway.list(`parent_id=${id}`)).toHaveLength(1)
    const [child] = await gateway.list(`parent_id=${id}`)
    expect((await gateway.snapshot(child!)).wake_at).toBe(start_at.toISOString())
    return [id, child!] as const
  }
  const [[kept], [cancelled, orphan]] = [await parentAndChild(), await parentAndChild()]
  await gateway.cancel(cancelled)
  await gateway.reaches(orphan, { status: 'cancelled' })
  const metrics = async () => (await fetch(`${gateway.url}/metrics`)).text()
  await expect.poll(metrics).toContain('paperclip_parked_runs 2')

  setTime(start_at.getTime())
  expect((await gateway.journal(kept)).at(-1)).toMatchObject({ payload: { data: 'done' } })
})
