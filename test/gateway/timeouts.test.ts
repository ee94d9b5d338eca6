import { expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { echo, hold } from '../support/raw-agent.js'

it.each([
  ['the request', 100_000, [100_000, 200_000, 300_000, 400_000]],
  ["the agent's setting", 200_000, [undefined, 200_000, 300_000, 400_000]],
  ['the contract', 300_000, [undefined, undefined, 300_000, 400_000]],
  ["the gateway's setting", 400_000, [undefined, undefined, undefined, 400_000]],
  ['the default', 30_000, []],
])('the time limit comes from %s', async (_, expected, limits) => {
  const [meta, worker, work, paperclip] = [0, 1, 2, 3].map((n) => ({ timeout_ms: limits[n] }))
  const { gateway, agent } = await startPair(echo, { worker, work, paperclip })
  await gateway.call({ meta })
  const left = agent.attempts[0].request.meta.timeout_ms
  expect(left).toBeLessThanOrEqual(expected)
  expect(left).toBeGreaterThan(expected - 20_000)
})

it('ends a run as timeout, and cancels its attempt', async () => {
  const clock = skippableClock()
  const { gateway, agent } = await startPair(hold)
  const running = gateway.run({ meta: { timeout_ms: 15_000 } })
  await agent.attempt()
  await clock.skip(15_000)
  const run = await running
  expect(run).toMatchObject({ status: 504, code: 'timeout' })
  await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(run.id)
})

it('counts time in the queue', async () => {
  const { gateway } = await startPair(hold, { worker: { max_concurrent: 1 } })
  await gateway.start()
  const run = await gateway.run({ meta: { timeout_ms: 100 } })
  expect(run.code).toBe('timeout')
  expect(names(run.events)).toEqual(['queued', 'failed'])
})

const failsSlowly = (base_delay_ms: number) => (attempt) =>
  attempt.begin().fail({
    retry_strategy: { type: 'exponential_backoff', max_attempts: 2, base_delay_ms },
  })

it.each([60_000, 2 ** 32])('counts a wait of %i ms before a retry', async (delay) => {
  const { gateway, agent } = await startPair(failsSlowly(delay))
  expect((await gateway.run({ meta: { timeout_ms: 500 } })).code).toBe('timeout')
  expect(agent.attempts.length).toBeLessThan(2)
})

it('tells a later attempt only what is left', async () => {
  const { gateway, agent } = await startPair(failsSlowly(200))
  await gateway.run()
  const [first, second] = agent.attempts.map(({ request }) => request.meta.timeout_ms)
  expect(first - second).toBeGreaterThan(190)
})
