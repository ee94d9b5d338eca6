import { expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { DAY_MS, end, entry, giveBack, idOf, newRun, open, write } from './rig.js'

it('stores a run once, and no more runs than may be live', async () => {
  const { scheduler, runs, leaseOn } = await open()
  const [run, other] = [newRun(), newRun()].map((one) => ({ ...one, maxLiveRuns: 1 }))
  const twice = [scheduler.submit(run), scheduler.submit(run)]
  expect(await Promise.all(twice)).toEqual(['accepted', 'exists'])
  expect(await scheduler.submit(other)).toBe('full')
  expect(await runs.get(other.header.id)).toBeUndefined()
  await end(await leaseOn(run.header.id))
  expect([await scheduler.submit(run), await scheduler.submit(other)]).toEqual([
    'exists',
    'accepted',
  ])
})

it('keeps commits in order, and refuses a gap or a repeat', async () => {
  const { runs, add } = await open()
  const lease = await add()
  void write(lease, 1)
  void write(lease, 2)
  for (const seq of [2, 4]) await expect(write(lease, seq)).rejects.toThrow('the next seq is 3')
  await write(lease, 3)
  expect(await runs.read(lease.run.header, 0)).toEqual([1, 2, 3].map((seq) => entry(seq)))
})

it('refuses the writes of a lease that has been released, or whose run has ended', async () => {
  const { runs, add, leaseOn } = await open()
  const first = await add()
  await giveBack(first, { attempt: 2 })
  const second = await leaseOn(idOf(first), 1)
  expect(second.epoch).toBeGreaterThan(first.epoch)
  expect(second.run.state).toMatchObject({ attempt: 2, last_seq: 1 })
  await expect(write(first, 2)).rejects.toThrow('no longer holds the run')
  first.release()
  await end(second)
  await expect(write(second, 3)).rejects.toThrow('no longer holds the run')
  expect((await runs.get(idOf(first)))!.state).toMatchObject({ status: 'completed', last_seq: 2 })
})

it('gives the next gateway the attempts in flight, whatever the limit has become', async () => {
  const first = await open({ limits: { a: { slots: 2 } } })
  const held = [await first.add(), await first.add()]
  const waiting = await first.submit('deferred', { priority: 'high' })
  for (const lease of held) await write(lease, 1, { status: 'running', sent: { phase: 'started' } })

  const { leaseOn, scheduler } = await first.reopen({ limits: { a: { slots: 1 } } })
  const taken = await Promise.all(held.map((lease) => leaseOn(idOf(lease))))
  for (const [index, lease] of taken.entries()) {
    expect([lease.slot, lease.run.state.last_seq]).toEqual([true, 1])
    expect(lease.epoch).toBeGreaterThan(held[index]!.epoch)
    await expect(write(held[index]!, 2)).rejects.toThrow()
  }
  expect((await scheduler.load()).get('a')).toEqual({ active: 2, waiting: 1 })
  for (const lease of taken) await end(lease)
  expect((await leaseOn(waiting.id)).slot).toBe(true)
})

it('gives the next gateway the run of one that stops after its lock has run out', async () => {
  const clock = skippableClock()
  const first = await open()
  const held = await first.add()
  clock.setTime(Date.now() + DAY_MS)
  const { leases } = await first.reopen()
  const leasedAfterAWhile = () => clock.skip(1_000).then(() => leases.map(idOf))
  await expect.poll(leasedAfterAWhile).toContain(idOf(held))
})

it('gives a paused gateway no slot, but still a run that is cancelled', async () => {
  const first = await open({ limits: { a: { slots: 1 } } })
  const held = await first.add()
  const [next, cancelled] = [await first.submit('deferred'), await first.submit('deferred')]
  await first.scheduler.pause()
  await end(held)
  await first.scheduler.cancel(cancelled, {})
  await end(await first.leaseOn(cancelled.id))
  expect(first.leases.map(({ slot }) => slot)).toEqual([true, false])
  expect((await (await first.reopen()).leaseOn(next.id)).slot).toBe(true)
})

it('grants nothing against a guard, and nothing twice', async () => {
  const { store, submit } = await open({ limits: { a: { slots: 0 } } })
  await submit('deferred')
  await submit('deferred')
  const [{ lanes }] = await store.queue.view(Date.now(), 2)
  const [first, second] = lanes[0].runs.map((run) => ({ agent_id: 'a', ...run }))
  const guard = { caps: [{ weights: [['a', 3]], max: 2 }], rivals: [] } as any
  const grant = (run) => store.queue.grant([{ ...run, guard }])
  expect([await grant(second), await grant(first), await grant(second)]).toEqual([0, 1, 0])
  expect(await store.queue.grant([first!, second!, second!])).toBe(1)
})
