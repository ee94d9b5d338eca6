/** What the console's charts and lists read. */
import { expect, it, onTestFinished, vi } from 'vitest'
import { ActivityCounts } from '../../src/gateway/activity/counts.js'
import { readActivity } from '../../src/gateway/activity/report.js'
import { createLog } from '../../src/gateway/log.js'
import { asAgent, login, startSecured } from '../auth/rig.js'
import { open } from '../stores/rig.js'
import { tempFolder } from '../support/folder.js'
import { startGateway, startPair } from '../support/gateway.js'
import { hold, rawAgent, type Script } from '../support/raw-agent.js'

const MINUTE = 60_000
const NONE = { completed: 0, partial: 0, failed: 0, cancelled: 0, refused: 0 }
const activity = async (gateway: any, query = '', headers?: object) =>
  (await gateway.get(`/console/activity?${query}`, headers)).body

const asTold: Script = (attempt) => {
  const { status, code, wait } = attempt.begin().request.input
  if (code) attempt.fail({ code })
  else if (!wait) attempt.complete({}, status && { status })
}

it('lists and counts each way of ending, and keeps the counts over a restart', async () => {
  const [folder, agent] = [tempFolder(), await rawAgent(asTold)]
  const config = { agents: { worker: agent.config } }
  const first = await startGateway(config, folder)
  for (const input of [{}, {}, { status: 'partial' }, { code: 'no_stock' }])
    await first.call({ input })
  await first.cancel(await first.start({ input: { wait: true } }))

  const { runs } = (await first.get('/runs')).body
  expect(runs.map((run) => run.failure_code ?? run.partial)).toEqual([
    undefined,
    'no_stock',
    true,
    undefined,
    undefined,
  ])
  const id = runs[1].paperclip_id
  expect(await first.list('failure_code=no_stock')).toEqual([id])
  expect(await first.list(`id_prefix=${id.slice(0, 30)}`)).toEqual([id])
  expect((await first.get('/runs?id_prefix=pc-01')).code).toBe('invalid_request')
  await first.instance.close()

  const second = await startGateway(config, folder)
  await second.call()
  const total = { ...NONE, completed: 3, partial: 1, failed: 1, cancelled: 1 }
  await expect.poll(() => activity(second)).toMatchObject({ step_ms: MINUTE, total })
  for (const query of ['period=day', 'period=week&agent_id=worker', 'period=month']) {
    expect((await activity(second, query)).total, query).toMatchObject(total)
  }
  expect((await activity(second, 'agent_id=other')).total).toEqual({
    ...NONE,
    p50_ms: null,
    p95_ms: null,
  })
  expect((await second.get('/console/activity?period=year')).code).toBe('invalid_request')
})

it('counts refusals by agent and code, and keeps no name that a caller made up', async () => {
  const { gateway } = await startSecured()
  const [ada, admin] = [await login(), await login({ scope: 'paperclip:admin' })]
  for (const agent_id of ['x1', 'x2', 'x3']) await gateway.call({ agent_id }, ada)
  for (const action of ['x1', 'x2']) await gateway.call({ action }, ada)
  await gateway.call({ action: 'Not a name' }, ada)
  await gateway.call()

  const ofWorker = { agent_id: 'worker', code: 'tool_unavailable', count: 2 }
  expect(await activity(gateway, '', admin)).toMatchObject({
    total: { ...NONE, refused: 7 },
    refusals: [
      { agent_id: null, code: 'tool_unavailable', count: 3 },
      ofWorker,
      { agent_id: null, code: 'invalid_request', count: 1 },
      { agent_id: null, code: 'unauthorized', count: 1 },
    ],
  })
  expect((await activity(gateway, 'agent_id=worker', admin)).refusals).toEqual([ofWorker])
})

it('leaves the wait for an answer out of the latency of a run, and of its parent', async () => {
  const helper = await rawAgent((attempt) => attempt.begin().ask())
  const { gateway, agent } = await startPair(hold, {
    worker: { may_call: ['helper'] },
    agents: { helper: helper.config },
  })
  const parent = await gateway.start()
  await gateway.reaches(parent, { status: 'running' })
  const child = gateway.call({ agent_id: 'helper' }, asAgent(agent.attempts[0]!))
  await gateway.reaches(parent, { status: 'input_required' })

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 5 * MINUTE, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  await gateway.answer(helper.attempts[0]!.request.paperclip_id, true)
  helper.attempts[0]!.complete()
  await child
  await gateway.reaches(parent, { status: 'running' })
  agent.attempts[0]!.complete()
  await expect.poll(() => activity(gateway)).toMatchObject({ total: { completed: 2 } })
  expect((await activity(gateway)).total.p95_ms).toBeLessThan(MINUTE)
})

it("adds up two gateways' counts in buckets, which leave the period in time", async () => {
  const { store } = await open()
  const both = [0, 1].map(() => new ActivityCounts(store, createLog('silent')))
  const now = Date.parse('2030-01-01T12:00:30Z')
  const end = (n: number, ended_at: number, ms: number, state = {}) =>
    both[n % 2]!.ended({
      header: { agent_id: 'a', created_at: ended_at - ms },
      state: { status: 'completed', ended_at, ...state },
    } as any)
  for (let n = 1; n <= 100; n++) end(n, now - 2 * MINUTE, n * 100)
  end(0, now, 9_000, {
    status: 'failed',
    pauses: [
      [now - 8_000, now - 2_000],
      [now - 3_000, now - 24],
    ],
  })
  await Promise.all(both.map((counts) => counts.stop()))

  const { buckets } = await readActivity(store.counters, 'hour', undefined, now)
  expect(buckets).toHaveLength(60)
  expect(buckets.slice(-3)).toEqual([
    { ...NONE, at: '2030-01-01T11:58:00.000Z', completed: 100, p50_ms: 4_871, p95_ms: 9_742 },
    { ...NONE, at: '2030-01-01T11:59:00.000Z', p50_ms: null, p95_ms: null },
    { ...NONE, at: '2030-01-01T12:00:00.000Z', failed: 1, p50_ms: 1_024, p95_ms: 1_024 },
  ])
  const later = now + 59 * MINUTE
  await store.counters.sweep(later)
  const total = async (period) => (await readActivity(store.counters, period, 'a', later)).total
  expect(await total('hour')).toMatchObject({ completed: 0, failed: 1 })
  expect(await total('day')).toMatchObject({ completed: 100, failed: 1 })
})
