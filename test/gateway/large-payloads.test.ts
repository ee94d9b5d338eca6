/** What a run stores and reads must not grow with data that it does not touch. */
import { expect, it, onTestFinished, vi } from 'vitest'
import { Scheduler } from '../../src/gateway/scheduler/scheduler.js'
import type { Lease } from '../../src/gateway/stores/store.js'
import { asAgent } from '../auth/rig.js'
import { startPair } from '../support/gateway.js'
import { hold, rawAgent } from '../support/raw-agent.js'
import { watchStores } from '../support/store.js'

const large = 'x'.repeat(2_000_000)
const sizeOf = (value: unknown) => JSON.stringify(value).length

/** The leases that this process's gateways are given from now on. */
function watchLeases(): Lease[] {
  const leases: Lease[] = []
  const { start } = Scheduler.prototype
  const spy = vi.spyOn(Scheduler.prototype, 'start')
  spy.mockImplementation(function (this: Scheduler, take) {
    return start.call(this, (lease) => (leases.push(lease), take(lease)))
  })
  onTestFinished(() => spy.mockRestore())
  return leases
}

it('events after a 2 MB answer neither write it again nor read it', async () => {
  const leases = watchLeases()
  const latestStore = watchStores()
  const { gateway, agent } = await startPair((attempt) => attempt.begin().ask())
  const id = await gateway.start()
  await gateway.reaches(id, { status: 'input_required' })
  await gateway.answer(id, large)
  await expect.poll(() => agent.answers[0]?.value === large).toBe(true)

  const { runs } = await latestStore()
  const answerValue = vi.spyOn(runs, 'answerValue')
  const commit = vi.spyOn(leases[0]!, 'commit')
  for (let last_seq = 4; last_seq < 9; last_seq++) {
    agent.attempts[0]!.emit('progress', { percent: last_seq })
    await gateway.reaches(id, { last_seq })
  }
  expect(commit.mock.calls.length).toBeGreaterThanOrEqual(5)
  expect(sizeOf(commit.mock.calls)).toBeLessThan(20_000)
  // The record is what each commit rewrites, and each look at the run reads.
  expect(sizeOf(await runs.get(id))).toBeLessThan(4_000)
  expect(answerValue).not.toHaveBeenCalled()
})

it("ten children read their parent's 2 MB input at most once between them", async () => {
  const latestStore = watchStores()
  const helper = await rawAgent()
  const { gateway, agent } = await startPair(hold, {
    worker: { may_call: ['helper'] },
    agents: { helper: helper.config },
  })
  const id = await gateway.start({ input: { large }, context: { session_id: 's1' } })
  const parent = asAgent(await agent.attempt())
  await gateway.reaches(id, { status: 'running' })

  const { runs } = await latestStore()
  const reads = (['get', 'request', 'read', 'list'] as const).map((name) => vi.spyOn(runs, name))
  const child = async () => (await gateway.call({ agent_id: 'helper' }, parent)).status
  const statuses = await Promise.all(Array.from({ length: 5 }, child))
  while (statuses.length < 10) statuses.push(await child())

  expect(statuses).toEqual(Array(10).fill(200))
  expect(await gateway.list(`parent_id=${id}`)).toHaveLength(10)
  expect(sizeOf(reads.map(({ mock }) => mock.settledResults))).toBeLessThan(1.5 * large.length)
})
