import { EventEmitter, once } from 'node:events'
import { expect, it, onTestFinished, vi } from 'vitest'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { latch } from '../support/latch.js'
import { fixture } from './fixture.js'
import { open, run, standalone } from './http.js'
import { outline, request } from './wire.js'

const LONG_MS = 600_000
const hang = (_input, run) => once(run.signal, 'abort')

async function start(handler, { contract = {}, action = {}, settings = {} } = {}) {
  const work = vi.fn(handler)
  const spare = vi.fn(() => 'spare')
  const described = { agent_id: 'worker', version: '1', actions: { work: action }, ...contract }
  const server = await serveHttp(createAgent(described, { work }), { port: 0 })
  onTestFinished(server.close)
  const proxy = await cuttingProxy(new URL(server.url))
  onTestFinished(() => proxy.close())
  const gateway = await startGateway({
    paperclip: { handshake_timeout_ms: 30_000 },
    agents: {
      worker: { type: 'http', url: proxy.url, retry: { base_delay_ms: 0 }, ...settings },
      spare: { type: 'http', url: await standalone(createAgent(described, { work: spare })) },
    },
  })
  const begun = (times = 1) => expect.poll(() => work.mock.calls.length).toBe(times)
  return { server, proxy, gateway, work, spare, begun }
}

it('lets a run finish, with all of a large result, and sends new work elsewhere', async () => {
  const { opened: released, open: release } = latch()
  const large = 'x'.repeat(8_000_000)
  const { server, gateway, work, begun } = await start(() => released.then(() => large), {
    settings: { fallback: ['spare'] },
  })
  const call = gateway.call()
  await begun()
  const closed = server.close({ grace_ms: LONG_MS })

  const later = await gateway.run()
  expect(later.data).toBe('spare')
  const failure = { code: 'rejected', retryable: true }
  expect(later.events[0]).toMatchObject({
    event: 'retrying',
    payload: { agent_id: 'worker', failure },
  })
  release()
  await closed
  expect((await call).data === large).toBe(true)
  expect(work).toHaveBeenCalledOnce()
  await expect(fetch(server.url)).rejects.toThrow()
})

it('serves a reattachment, an answer and a cancel while it waits', async () => {
  const { server, proxy, gateway } = await start((_input, run) => run.ask('Well?'))
  const [answered, cancelled] = [await gateway.start(), await gateway.start()]
  for (const id of [answered, cancelled]) await gateway.reaches(id, { status: 'input_required' })
  const closed = server.close({ grace_ms: LONG_MS })
  proxy.cut()
  await gateway.answer(answered, 'yes', 'q-1-1')
  expect((await gateway.journal(answered)).at(-1).payload.data).toBe('yes')
  await gateway.cancel(cancelled)
  await closed
})

it('waits for a gateway to fetch an ending that it missed', async () => {
  const { opened: released, open: release } = latch()
  const contract = { agent_id: 'worker', version: '1', actions: { work: {} } }
  const agent = createAgent(contract, { work: () => released })
  const server = await serveHttp(agent, { port: 0 })
  const [sent, leave] = [request('work'), new AbortController()]
  const added = vi.spyOn(globalThis, 'setTimeout')
  onTestFinished(() => added.mockRestore())
  await open(server.url, sent, { signal: leave.signal })
  leave.abort()
  // The agent has seen the break once it sets its timer for a gateway's return.
  await expect.poll(() => added.mock.calls.some(([, ms]) => ms === 60_000)).toBe(true)
  release()
  await new Promise(setImmediate)

  const closed = server.close({ grace_ms: LONG_MS })
  Object.assign(sent.payload, { resume_after: 1, epoch: 1 })
  expect(outline(await run(server.url, sent))).toEqual(['accepted', 'completed'])
  await closed
})

it.each([
  ['close()', true, ({ close }) => close()],
  ['close()', false, ({ close }) => close()],
  ['a grace that runs out', true, ({ close }) => close({ grace_ms: 20 })],
  ['a second close()', true, ({ close }) => Promise.all([close({ grace_ms: LONG_MS }), close()])],
  [
    'a signal',
    true,
    ({ close }) => new EventEmitter().once('stop', close).emit('stop', 'SIGTERM', 15),
  ],
])(
  'tells the caller at once of a run that %s aborts (resumable: %s)',
  async (_, resumable, stop) => {
    const { server, gateway, spare, begun } = await start(hang, {
      contract: { resumable },
      settings: { fallback: ['spare'], timeout_ms: LONG_MS },
    })
    const call = gateway.call()
    await begun()
    await stop(server)
    expect((await call).code).toBe('interrupted')
    expect(spare).not.toHaveBeenCalled()
  },
)

it('has an aborted run tried again if its action is idempotent', async () => {
  const { server, gateway, begun } = await start(hang, {
    action: { idempotent: true },
    settings: { fallback: ['spare'], timeout_ms: LONG_MS, retry: { max_attempts: 1 } },
  })
  const call = gateway.run()
  await begun()
  await server.close()
  const { data, events } = await call
  expect(data).toBe('spare')
  expect(events[names(events).indexOf('retrying')].payload.failure.code).toBe('interrupted')
})

it('leaves the agent fit to be served again', async () => {
  const { agent } = fixture()
  await (await serveHttp(agent, { port: 0 })).close({ grace_ms: LONG_MS })
  const lines = await run(await standalone(agent), request('spell', { word: 'a' }))
  expect(outline(lines).at(-1)).toBe('completed')
})

it.each([-1, NaN, '5'])('refuses a grace of %s', async (grace_ms: any) => {
  const { close } = await serveHttp(fixture().agent, { port: 0 })
  onTestFinished(close)
  await expect(close({ grace_ms })).rejects.toThrow('grace_ms must be a number')
})
