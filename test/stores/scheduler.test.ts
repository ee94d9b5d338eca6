/** The scheduler's rules, on a false clock and over each store's queue. */
import fc from 'fast-check'
import { describe, expect, it, vi } from 'vitest'
import { TICK_MS } from '../../src/gateway/scheduler/scheduler.js'
import {
  DAY_MS,
  end,
  falseClock,
  giveBack,
  idOf,
  newRun,
  newSettings,
  open,
  UNLIMITED,
} from './rig.js'

async function start(limits: Record<string, any>) {
  const clock = falseClock()
  const opened = await open({ limits, clock })
  const calls = (['leaseParked', 'view', 'leaseDue', 'grant'] as const).map(
    (name) => vi.spyOn(opened.store.queue, name).mock,
  )
  const isPassing = () =>
    calls.some((mock) => mock.settledResults.some(({ type }) => type === 'incomplete'))
  /** Resolves once the scheduler has made a whole pass at the new time. */
  async function skip(ms: number) {
    for (const step of [ms, 0]) {
      clock.skip(step)
      await opened.scheduler.load()
      await expect.poll(() => !isPassing() && clock.timers.size).toBe(1)
    }
  }
  const loadOf = async (agentId: string) => (await opened.scheduler.load()).get(agentId)
  return { ...opened, clock, skip, loadOf }
}

const one = { a: { slots: 1 } }
const inPool = (need: number, slots = Infinity) => ({ slots, share: { pool: 'p', size: 10, need } })

describe('slots', () => {
  it('go by priority, and then by age', async () => {
    const { add, submit, leaseOn, leases, runs } = await start(one)
    await add({ id: 'held' })
    for (const [n, priority] of ['low', 'normal', 'high', 'normal', 'high', 'low'].entries()) {
      await submit('deferred', { id: `r${n}`, priority })
    }
    expect((await runs.get('r0'))!.state.last_seq).toBe(1)
    const order = ['held', 'r2', 'r4', 'r1', 'r3', 'r0', 'r5']
    for (const id of order) await end(await leaseOn(id))
    expect(leases.map(idOf)).toEqual(order)
  })

  it('go to retries in their first order, whichever came back first', async () => {
    const { add, submit, leaseOn, leases, clock, skip, setLimits } = await start({ a: UNLIMITED })
    const [older, younger, held] = [await add(), await add(), await add()]
    await setLimits(one)
    const fresh = await submit('deferred')
    await giveBack(younger, { not_before: clock.now() + 60_000 })
    await giveBack(older, { not_before: clock.now() + 90_000 })
    await skip(90_000)
    await end(held)
    for (const lease of [older, younger]) await end(await leaseOn(idOf(lease), 1))
    await leaseOn(fresh.id)
    expect(leases.slice(3).map(idOf)).toEqual([idOf(older), idOf(younger), fresh.id])
  })

  it('are all filled when a limit is raised, with no tick', async () => {
    const { submit, leases, setLimits, loadOf } = await start({ a: { slots: 0 } })
    await Promise.all(Array.from({ length: 100 }, () => submit('deferred')))
    await setLimits({ a: { slots: 90 } })
    await expect.poll(() => leases.length).toBe(90)
    expect(await loadOf('a')).toEqual({ active: 90, waiting: 10 })
  })

  it('are counted at the backup after a fallback', async () => {
    const { add, leaseOn, loadOf } = await start({ ...one, b: { slots: 1 } })
    const [failing, held] = [await add(), await add({ agent_id: 'b' })]
    await giveBack(failing, { agent_id: 'b' })
    expect([await loadOf('a'), await loadOf('b')]).toEqual([undefined, { active: 1, waiting: 1 }])
    await end(held)
    expect((await leaseOn(idOf(failing), 1)).slot).toBe(true)
  })
})

describe('a pool', () => {
  it('lets a small run pass a large one only by priority', async () => {
    const { add, submit, leaseOn, scheduler } = await start({ a: inPool(6), b: inPool(2) })
    await add()
    const large = await submit('deferred')
    const small = await submit('deferred', { agent_id: 'b' })
    await add({ agent_id: 'b', priority: 'high' })
    await scheduler.cancel(large, {})
    expect([(await leaseOn(large.id)).slot, (await leaseOn(small.id)).slot]).toEqual([false, true])
  })

  it('is not held up by a run that waits for a slot of its own agent', async () => {
    const { add, submit, loadOf } = await start({ a: inPool(2, 1), b: inPool(2) })
    await add()
    await submit('deferred')
    await add({ agent_id: 'b' })
    expect(await loadOf('a')).toEqual({ active: 1, waiting: 1 })
  })

  it('is never overdrawn and serves every run, with no tick', async () => {
    const limits = { a: inPool(6), b: inPool(3, 2), c: inPool(1, 3) }
    const { scheduler, leases } = await start(limits)
    const fields = fc.record({
      agent_id: fc.constantFrom('a', 'b', 'c'),
      priority: fc.constantFrom('high', 'normal', 'low'),
    })
    const runs = fc.sample(fields, { seed: 1, numRuns: 120 }).map((one) => newRun(one))
    await Promise.all(runs.map((run) => scheduler.submit(run)))
    for (const next of runs.keys()) {
      await expect.poll(() => leases.length, { interval: 1 }).toBeGreaterThan(next)
      const count = (id) => leases.slice(next).filter(({ run }) => run.state.agent_id === id).length
      expect(count('a') * 6 + count('b') * 3 + count('c')).toBeLessThanOrEqual(10)
      expect([count('b') <= 2, count('c') <= 3]).toEqual([true, true])
      await end(leases[next]!)
    }
    expect(new Set(leases.map(idOf)).size).toBe(120)
  })
})

describe('time', () => {
  it('holds a retry back for as long as it asks, even for 40 days', async () => {
    const { add, leaseOn, clock, skip, loadOf } = await start(one)
    const lease = await add()
    await giveBack(lease, { not_before: clock.now() + 40 * DAY_MS, due_at: Date.now() * 2 })
    await skip(40 * DAY_MS - 1)
    expect(await loadOf('a')).toEqual({ active: 0, waiting: 1 })
    await skip(1)
    expect((await leaseOn(idOf(lease), 1)).slot).toBe(true)
    expect(Math.max(...clock.delays)).toBeLessThanOrEqual(TICK_MS)
  })

  it('gives a run that is due a lease without a slot, and takes it back in its place', async () => {
    const { add, submit, leaseOn, clock, skip, loadOf } = await start(one)
    const held = await add()
    const due = await submit('deferred', { due_at: clock.now() + 1_000 })
    await submit('deferred')
    await skip(999)
    expect(await loadOf('a')).toEqual({ active: 1, waiting: 2 })
    await skip(1)
    const lease = await leaseOn(due.id)
    expect([lease.slot, await loadOf('a')]).toEqual([false, { active: 1, waiting: 1 }])
    await giveBack(lease, { due_at: clock.now() + DAY_MS })
    await end(held)
    expect((await leaseOn(due.id, 1)).slot).toBe(true)
  })

  it('does not hold back a run that is given back with a cancel', async () => {
    const { add, leaseOn, scheduler, clock, skip } = await start(one)
    const lease = await add()
    await scheduler.cancel(lease.run.header, { reason: 'late' })
    await giveBack(lease, { not_before: clock.now() + 60_000 })
    await skip(TICK_MS)
    const { slot, run } = await leaseOn(idOf(lease), 1)
    expect([slot, run.signals.cancel]).toEqual([false, { reason: 'late' }])
  })

  it('sets no timer once the store has closed', async () => {
    const { store, clock } = await start(one)
    await store.close()
    expect(clock.timers.size).toBe(0)
  })
})

it("gives a removed agent's runs leases without a slot", async () => {
  // Other gateways have `takeover_ms` to say that they still have the agent.
  const first = await open({ limits: one, settings: newSettings(2_000) })
  const ids = [idOf(await first.add()), (await first.submit('deferred')).id]
  const { leaseOn, scheduler } = await first.reopen({ limits: { b: UNLIMITED } })
  for (const id of ids) expect((await leaseOn(id)).slot).toBe(false)
  expect(await scheduler.load()).toEqual(new Map())
})
