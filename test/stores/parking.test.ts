import { expect, it } from 'vitest'
import type { Lease } from '../../src/gateway/stores/store.js'
import { DAY_MS, end, falseClock, giveBack, idOf, newRun, open, REQUEST, write } from './rig.js'

const LATER = Date.now() + DAY_MS
const park = (lease: Lease, look_at = LATER, change = {}) =>
  giveBack(lease, { parked: { look_at }, ...change })

/** A store with one parked run. */
async function withParked(change = {}) {
  const rig = await open()
  const lease = await rig.add()
  await park(lease, LATER, change)
  expect(await rig.scheduler.countParked()).toBe(1)
  return { ...rig, header: lease.run.header, id: idOf(lease), epoch: lease.epoch }
}

it('keeps a parked run out of the queue and of the live runs, across a restart too', async () => {
  const first = await withParked()
  const { header, id } = first
  async function check({
    scheduler,
    runs,
    leaseOn,
  }: Pick<typeof first, 'scheduler' | 'runs' | 'leaseOn'>) {
    expect(await scheduler.load()).toEqual(new Map())
    expect(await scheduler.submit(newRun({ id }))).toBe('exists')
    const other = { ...newRun(), maxLiveRuns: 1 }
    expect(await scheduler.submit(other)).toBe('accepted')
    await end(await leaseOn(other.header.id))
    await runs.erase([header])
    await runs.sweep(LATER)
    expect((await runs.get(id))!.state).toMatchObject({
      status: 'queued',
      parked: { look_at: LATER },
    })
    expect(await runs.request(header)).toEqual(REQUEST)
    expect(await runs.read(header, 0)).toHaveLength(1)
    expect(await scheduler.countParked()).toBe(1)
  }
  await check(first)
  const second = await first.reopen()
  await check(second)
  expect(second.leases.map(idOf)).not.toContain(id)
})

it('lists parked runs among the others, by any filter', async () => {
  const { runs, add } = await open()
  const fields = { session_id: 's', visible_to: 'team', parent: { id: 'p' } }
  const ids: string[] = []
  for (let index = 0; index < 5; index++) {
    const lease = await add(fields)
    const change = { status: 'input_required' }
    await (index % 2 ? write(lease, 1, change) : park(lease, LATER, change))
    ids.unshift(idOf(lease))
  }
  await park(await add(fields))
  await park(await add({ user: 'bob', agent_id: 'b' }), LATER, { status: 'input_required' })
  const filters = {
    user: 'ada',
    agent_id: 'a',
    session_id: 's',
    visible_to: 'team',
    parent_id: 'p',
  }
  for (const filter of [
    filters,
    ...Object.entries(filters).map(([name, is]) => ({ [name]: is })),
  ]) {
    const wanted = { ...filter, status: 'input_required' as const, limit: 3 }
    const first = await runs.list(wanted)
    const second = await runs.list({ ...wanted, cursor: first.next_cursor! })
    expect([...first.runs, ...second.runs].map(({ header }) => header.id)).toEqual(ids)
    expect(second.next_cursor).toBeNull()
    expect((await runs.list({ ...filter, limit: 9 })).runs).toHaveLength(6)
  }
})

it('leases the parked runs that are due, the earliest first, as far as there is room', async () => {
  const { store, add, leases } = await open({ clock: falseClock() })
  const held = [await add(), await add(), await add(), await add()]
  const times = [3, 1, 2, 9].map((ms) => LATER + ms)
  await Promise.all(held.map((lease, index) => park(lease, times[index])))
  const { queue } = store
  /** Jobs may overtake each other, so each lease is waited for before the next is asked for. */
  const hasWoken = (...order: number[]) =>
    expect
      .poll(() => leases.slice(4).map((one) => [idOf(one), one.slot]))
      .toEqual(order.map((index) => [idOf(held[index]!), false]))
  expect(await queue.leaseParked(LATER, 9, Infinity)).toBe(LATER + 1)
  expect(await queue.leaseParked(LATER + 5, 1, 9)).toBe(LATER + 2)
  await hasWoken(1)
  expect(await queue.leaseParked(LATER + 5, 9, 2)).toBe(Infinity)
  await hasWoken(1, 2)
  expect(await queue.leaseParked(LATER + 5, 9, 2)).toBe(Infinity)
  expect(await queue.leaseParked(LATER + 5, 9, 9)).toBe(LATER + 9)
  await hasWoken(1, 2, 0)
  await expect.poll(() => queue.countParked()).toBe(1)
})

it('wakes a run on the tick after its time, and then queues it like any other', async () => {
  const clock = falseClock()
  const first = await withParked()
  const { leaseOn, scheduler } = await first.reopen({ clock })
  clock.skip(2 * DAY_MS)
  const woken = await leaseOn(first.id)
  expect([woken.slot, woken.epoch > first.epoch]).toEqual([false, true])
  await giveBack(woken, { parked: undefined, due_at: LATER + 9 * DAY_MS })
  const running = await leaseOn(first.id, 1)
  expect([running.slot, await running.request()]).toEqual([true, REQUEST])
  expect(await scheduler.countParked()).toBe(0)
})

it('leaves a run due if its holder dies before it has said when to look', async () => {
  const first = await open()
  const lease = await first.add()
  await write(lease, 1, { parked: { look_at: 0 } })
  const { leaseOn } = await first.reopen()
  expect((await leaseOn(idOf(lease))).run.state.parked).toEqual({ look_at: 0 })
})

it('stores an answer to a parked run, which a nudge then wakes', async () => {
  const first = await withParked()
  const { header, id } = first
  const answer = { seq: 1, attempt: 1, question_id: 'q' }
  const twice = [first.runs.answer(header, answer, 'yes'), first.runs.answer(header, answer, 'no')]
  expect(await Promise.all(twice)).toEqual([true, false])
  expect(await first.runs.answer(header, answer, 'no')).toBe(false)
  expect(await first.scheduler.submit({ ...newRun(), maxLiveRuns: 1 })).toBe('accepted')

  const { runs, scheduler, leaseOn } = await first.reopen()
  expect(await scheduler.countParked()).toBe(1)
  await scheduler.nudge({ id, created_at: 9 })
  await scheduler.nudge(header)
  const woken = await leaseOn(id)
  expect([woken.slot, woken.run.signals]).toEqual([false, { answer, nudges: 1 }])
  expect(await runs.answerValue(header, 1)).toEqual({ value: 'yes' })
  await park(woken, LATER + 1, { nudges_seen: 1 })
  expect(await scheduler.countParked()).toBe(1)
})

it('cancels a parked run, and sweeps it though earlier sweeps have passed it', async () => {
  const first = await withParked()
  await first.runs.sweep(10)
  const { runs, scheduler, leaseOn } = await first.reopen()
  await scheduler.cancel(first.header, { reason: 'enough' })
  const lease = await leaseOn(first.id)
  expect([lease.slot, lease.run.signals]).toEqual([false, { cancel: { reason: 'enough' } }])
  await end(lease, { status: 'cancelled', ended_at: 20, parked: undefined })
  expect(await scheduler.countParked()).toBe(0)
  await runs.sweep(20)
  expect(await runs.get(first.id)).toBeDefined()
  await runs.sweep(21)
  expect(await runs.get(first.id)).toBeUndefined()
})

it('sweeps past many parked runs, and comes back for a run that ended late', async () => {
  const { runs, add } = await open()
  const [late, ...rest] = await Promise.all(Array.from({ length: 150 }, () => add()))
  await Promise.all([end(late!, { ended_at: 20 }), ...rest.map((lease) => park(lease))])
  const early = await add()
  await end(early)
  const kept = async () => [!!(await runs.get(idOf(late!))), !!(await runs.get(idOf(early)))]
  await runs.sweep(10)
  expect(await kept()).toEqual([true, false])
  await runs.sweep(21)
  expect(await kept()).toEqual([false, false])
  expect((await runs.list({ limit: 200 })).runs).toHaveLength(149)
})

for (const signal of ['nudge', 'cancel'] as const) {
  it.each(['before', 'after'])(`misses no ${signal} that comes just %s a release`, async (when) => {
    const { scheduler, add, leaseOn } = await open()
    const lease = await add()
    const { header } = lease.run
    const send = () => (signal === 'nudge' ? scheduler.nudge(header) : scheduler.cancel(header, {}))
    if (when === 'before') await send()
    await Promise.all([park(lease), when === 'after' && send()])
    const next = await leaseOn(header.id, 1)
    expect(next.slot).toBe(false)
    expect(next.run.signals).toEqual(signal === 'nudge' ? { nudges: 1 } : { cancel: {} })
    await expect.poll(() => scheduler.countParked()).toBe(0)
  })
}

it('counts nudges for a holder, leases a waiting run for one, and leaves an ended run be', async () => {
  const { runs, scheduler, add, submit, leaseOn } = await open({ limits: { a: { slots: 1 } } })
  const held = await add()
  const { header } = held.run
  let heard: object | undefined
  held.onSignal = (signals) => (heard = signals)
  await Promise.all([false, true, false].map((asked) => scheduler.nudge(header, asked)))
  await expect.poll(() => heard).toEqual({ nudges: 3, child_asked: 2 })

  const waiting = await submit('deferred')
  await scheduler.nudge(waiting)
  expect((await leaseOn(waiting.id)).slot).toBe(false)

  await end(held)
  await scheduler.nudge(header)
  expect((await runs.get(header.id))!.signals).toEqual({ nudges: 3, child_asked: 2 })
})

it('finds the runs that are in flight, and no others', async () => {
  const { runs, add } = await withParked()
  const [sent, ended] = [await add(), await add(), await add()]
  await Promise.all([write(sent, 1, { sent: { phase: 'started' } }), end(ended)])
  const found: string[] = []
  for await (const page of runs.inFlight()) found.push(...page.map(({ header }) => header.id))
  expect(found).toEqual([idOf(sent)])
})
