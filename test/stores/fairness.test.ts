/** The order among users and tenants, and the cap for each, over each store's queue. */
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Limit } from '../../src/gateway/stores/store.js'
import { onSharedStore } from '../support/gateway.js'
import { DAY_MS, end, falseClock, giveBack, idOf, newRun, open, UNLIMITED, write } from './rig.js'

/** The clock stands still, so no tick makes up for a pass that is missing. */
async function start(limits: Record<string, Limit>) {
  const rig = await open({ limits, clock: falseClock() })
  const { scheduler, leases, leaseOn, submit } = rig
  const loadOf = async (agentId = 'a') => (await scheduler.load()).get(agentId)
  /** Each id is the user's name and a number. */
  async function queue(ids: string, fields?: object) {
    for (const id of ids.split(' ')) await submit('deferred', { id, user: id[0], ...fields })
  }
  /** Ends the run, and gives the one that takes its slot. */
  async function after(id: string) {
    const lease = await leaseOn(id)
    const count = leases.length
    await end(lease)
    await expect.poll(() => leases.length, { interval: 1 }).toBeGreaterThan(count)
    return leases.slice(count).map(idOf).join(' ')
  }
  const add = (id: string, fields?: object) => rig.add({ id, user: id[0], ...fields })
  return { ...rig, add, queue, after, loadOf }
}

const CHILD = { parent: { id: 'p', attempt: 1, depth: 1 } }
const capped = (per_party: number, slots = Infinity) => ({ slots, per_party })
const share = (need: number) => ({ pool: 'p', size: 10, need })

describe('a free slot', () => {
  it('goes to the user with the fewest running, and then to the oldest run', async () => {
    const { add, queue, after } = await start({ a: { slots: 3 } })
    for (const id of ['a1', 'a2', 'a3']) await add(id)
    await queue('a4 a5 b1 b2 c1')
    expect(await after('a1')).toBe('b1')
    expect(await after('a2')).toBe('c1')
    expect(await after('c1')).toBe('a4')
    expect(await after('a3')).toBe('a5')
  })

  it('goes by priority first, and counts only what runs at that agent', async () => {
    const { add, queue, after } = await start({ a: { slots: 2 }, b: UNLIMITED })
    for (const id of ['a1', 'a2']) await add(id)
    for (const id of ['b1', 'b2']) await add(id, { agent_id: 'b' })
    await queue('c1', { priority: 'low' })
    await queue('a3 b3')
    await queue('a4', { priority: 'high' })
    expect([await after('a1'), await after('a2'), await after('b3')]).toEqual(['a4', 'b3', 'a3'])
  })

  it("counts a tenant's users as one, apart from a user of that name, however odd", async () => {
    const tenant = `é\0\ud800\n":${'x'.repeat(4_000)}`
    const { add, queue, after } = await start({ a: { slots: 2 } })
    for (const id of ['a1', 'b1']) await add(id, { tenant })
    await queue('c1', { tenant })
    await queue('d1', { user: tenant.slice(0, 9) })
    await queue('e1', { tenant: tenant.toWellFormed() })
    expect([await after('a1'), await after('d1'), await after('e1')]).toEqual(['d1', 'e1', 'c1'])
    await queue('f1', { tenant: 'g' })
    expect(await after('c1')).toBe('f1')
    await queue('f2', { tenant: 'g' })
    await queue('g1')
    expect(await after('b1')).toBe('g1')
  })

  it('finds the one idle user behind more busy ones than a view shows', async () => {
    const { add, queue, after } = await start({ a: { slots: 41 } })
    const users = Array.from({ length: 40 }, (_, n) => `user${n}`)
    await Promise.all(users.map((user) => add(`${user}-1`, { user })))
    await add('x1')
    await Promise.all(users.map((user) => queue(`${user}-2`, { user })))
    await queue('z1')
    expect(await after('x1')).toBe('z1')
  })

  it('is shared evenly when many come free at once', async () => {
    const { queue, setLimits, leases, loadOf } = await start({ a: { slots: 0 } })
    for (const [user, count] of Object.entries({ a: 60, b: 60, c: 5 }))
      await Promise.all(Array.from({ length: count }, (_, n) => queue(`${user}${n}`)))
    await setLimits({ a: { slots: 75 } })
    await expect.poll(() => leases.length).toBe(75)
    const count = (user: string) => leases.filter(({ run }) => run.header.user === user).length
    expect([count('a'), count('b'), count('c')]).toEqual([35, 35, 5])
    expect(await loadOf()).toEqual({ active: 75, waiting: 50 })
  })

  it('is not taken by a new run while the order prefers one that waits', async () => {
    const { store, add, queue, scheduler } = await start({ a: { slots: 1 } })
    await add('a1')
    await queue('b1')
    // As when a slot is free, and the scheduler has not yet made its pass.
    const create = (fields: object) => store.queue.create(newRun(fields), { caps: [], rivals: [] })
    expect([await create({ user: 'a' }), await create({ user: 'c' })]).toEqual([
      'deferred',
      'deferred',
    ])
    expect(await create({ user: 'a', priority: 'high' })).toBe('accepted')
    expect((await scheduler.load()).get('a')).toEqual({ active: 2, waiting: 3 })
  })
})

describe('the cap for one user', () => {
  it('holds with no other limit, and holds up nobody else', async () => {
    const { add, queue, after, loadOf } = await start({ a: capped(2) })
    for (const id of ['a1', 'a2']) await add(id)
    await queue('a3')
    await queue('a4', { priority: 'high' })
    await add('b1', { priority: 'low' })
    expect(await loadOf()).toEqual({ active: 3, waiting: 2 })
    expect([await after('a1'), await after('a2')]).toEqual(['a4', 'a3'])
  })

  it('lets children pass, and counts them as running', async () => {
    const { add, queue, after, leaseOn, loadOf } = await start({ a: capped(1, 2) })
    const first = await add('a1')
    await queue('a2')
    await add('a3', CHILD)
    await queue('a4', CHILD)
    expect(await after('a3')).toBe('a4')
    await end(first)
    await add('b1')
    expect(await loadOf()).toEqual({ active: 2, waiting: 1 })
    await end(await leaseOn('a4'))
    await leaseOn('a2')
  })

  it('follows a reload, and counts the runs that began before there was one', async () => {
    const { add, queue, setLimits, leaseOn, loadOf } = await start({ a: UNLIMITED })
    const [first] = [await add('a1'), await add('a2')]
    await setLimits({ a: capped(1) })
    await end(first)
    await queue('a3 a4 a5')
    await setLimits({ a: capped(3) })
    await Promise.all([leaseOn('a3'), leaseOn('a4')])
    expect(await loadOf()).toEqual({ active: 3, waiting: 1 })
    await setLimits({ a: UNLIMITED })
    await leaseOn('a5')
  })

  it("is freed by a retry's pause, and is the backup's own after a fallback", async () => {
    const { add, queue, leaseOn, loadOf } = await start({ a: capped(1), b: capped(1) })
    const [retried, held] = [await add('a1'), await add('a0', { agent_id: 'b' })]
    await queue('a2 a3')
    await giveBack(retried, { not_before: Date.now() + DAY_MS })
    await giveBack(await leaseOn('a2'), { agent_id: 'b' })
    await leaseOn('a3')
    expect(await loadOf('b')).toEqual({ active: 1, waiting: 1 })
    await end(held)
    expect((await leaseOn('a2', 1)).slot).toBe(true)
  })

  it('is freed by a parked run, which waits in its old place when it wakes', async () => {
    const { add, queue, after, leaseOn, scheduler, loadOf } = await start({ a: capped(1) })
    const parked = await add('a1', { tenant: 't' })
    await queue('b1 c1', { tenant: 't' })
    await giveBack(parked, { parked: { look_at: Date.now() + DAY_MS } })
    await leaseOn('b1')
    await scheduler.nudge(parked.run.header)
    await giveBack(await leaseOn('a1', 1), { parked: undefined, nudges_seen: 1 })
    expect(await loadOf()).toEqual({ active: 1, waiting: 2 })
    expect(await after('b1')).toBe('a1')
  })

  it('does not keep a cancelled run waiting, nor count it', async () => {
    const { add, queue, after, leaseOn, scheduler } = await start({ a: capped(1) })
    await add('a1')
    await queue('a2 a3')
    await scheduler.cancel({ id: 'a2', created_at: 1 }, {})
    expect((await leaseOn('a2')).slot).toBe(false)
    expect(await after('a1')).toBe('a3')
  })

  it('leaves attempts in flight their slots after a restart, and counts them', async () => {
    const first = await start({ a: capped(2) })
    for (const id of ['a1', 'a2']) await write(await first.add(id), 1, { sent: {} })
    await first.queue('a3')
    const { leaseOn, add, scheduler } = await first.reopen({ limits: { a: capped(1) } })
    const [one, other] = [await leaseOn('a1'), await leaseOn('a2')]
    expect([one.slot, other.slot]).toEqual([true, true])
    await end(one)
    await add({ user: 'b' })
    expect((await scheduler.load()).get('a')).toEqual({ active: 2, waiting: 1 })
    await end(other)
    await leaseOn('a3')
  })
})

describe('in a pool', () => {
  it("a capped run holds up no other agent's", async () => {
    const limits = { a: { ...capped(1), share: share(4) }, b: { slots: 1, share: share(1) } }
    const { add, queue, after } = await start(limits)
    await add('a1')
    await queue('a2')
    await add('a3', { agent_id: 'b' })
    await queue('a4', { agent_id: 'b' })
    expect(await after('a3')).toBe('a4')
  })

  it("one user's queue at one agent does not starve another's run at the next", async () => {
    const half = { slots: Infinity, share: share(5) }
    const { add, queue, after } = await start({ a: half, b: half })
    for (const id of ['a1', 'a2']) await add(id)
    await queue('a3 a4')
    await queue('b1', { agent_id: 'b' })
    expect([await after('a1'), await after('b1')]).toEqual(['b1', 'a3'])
  })

  it("a large run that is first is not passed by other users' small ones", async () => {
    const inPool = (need: number) => ({ slots: Infinity, share: share(need) })
    const { add, queue, after, loadOf } = await start({ a: inPool(10), b: inPool(1) })
    await add('b1', { agent_id: 'b' })
    await queue('a1')
    await queue('c1', { agent_id: 'b' })
    expect(await loadOf('b')).toEqual({ active: 1, waiting: 1 })
    expect([await after('b1'), await after('a1')]).toEqual(['a1', 'c1'])
  })
})

it('refuses a grant that is out of order or over the cap, and shows no capped lane', async () => {
  const { store, add, queue } = await start({ a: { slots: 1 }, b: { slots: 0 } })
  await add('a1')
  await queue('a2 b1 b2')
  await queue('c1', { agent_id: 'b' })
  const lanesOf = async (agentId: string, cap = 9) =>
    (await store.queue.view(Date.now(), 4, [agentId], new Map([[agentId, cap]])))[0]!.lanes
  const [[b, a], [c]] = [await lanesOf('a'), await lanesOf('b')]
  expect([b, a]).toMatchObject([
    { running: 0, child: false, runs: [{ id: 'b1' }, { id: 'b2' }] },
    { running: 1, child: false, runs: [{ id: 'a2' }] },
  ])
  expect(await lanesOf('a', 1)).toEqual([b])
  const grant = (run: any, guard: object = {}, agent_id = 'a') =>
    store.queue.grant([{ agent_id, ...run, guard: { caps: [], rivals: [], ...guard } }])
  const [[b1, b2], [a2], [c1]] = [b!.runs, a!.runs, c!.runs]
  expect([await grant(a2), await grant(b2)]).toEqual([0, 0])
  const past = (passes: number) => grant(c1, { rivals: [{ agent_id: 'a', passes }] }, 'b')
  expect([await past(a2!.rank), await past(b1!.rank)]).toEqual([0, 1])
  expect([await grant(b1), await grant(a2, { per_party: 1 })]).toEqual([1, 0])
  expect(await grant(a2, { per_party: 2 })).toBe(1)
})

it('keeps every limit and serves every run of a random mix, between gateways that race', async () => {
  const limits = {
    a: { ...capped(2, 3), share: share(3) },
    b: { ...capped(1), share: share(2) },
    c: capped(2),
  }
  const first = await start(limits)
  const { settings } = first
  const other = onSharedStore ? await open({ limits, settings, clock: falseClock() }) : first
  const fields = fc.record({
    agent_id: fc.constantFrom('a', 'b', 'c'),
    user: fc.constantFrom('ada', 'bob', 'cy', 'di'),
    priority: fc.constantFrom('high', 'normal', 'low'),
  })
  const runs = fc.sample(fields, { seed: 2, numRuns: 90 }).map((one) => newRun(one))
  await Promise.all(runs.map((run, at) => (at % 2 ? first : other).scheduler.submit(run)))
  const ended = new Set()
  const held = () => [...new Set([...first.leases, ...other.leases])].filter((it) => !ended.has(it))
  while (ended.size < runs.length) {
    await expect.poll(() => held().length, { interval: 1 }).toBeGreaterThan(0)
    const at = (agentId: string) => held().filter(({ run }) => run.header.agent_id === agentId)
    expect(at('a').length * 3 + at('b').length * 2).toBeLessThanOrEqual(10)
    for (const [agentId, { per_party }] of Object.entries(limits)) {
      const users = at(agentId).map(({ run }) => run.header.user)
      for (const user of users)
        expect(users.filter((one) => one === user).length).toBeLessThanOrEqual(per_party)
    }
    const some = held().slice(0, 3)
    for (const lease of some) ended.add(lease)
    await Promise.all(some.map((lease) => end(lease)))
  }
  expect(await first.scheduler.load()).toEqual(new Map())
})
