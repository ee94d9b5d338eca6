import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { listVisible } from '../../src/gateway/runs/service/listing.js'
import { end, entry, idOf, newRun, open, REQUEST, write } from './rig.js'

describe('a stored run', () => {
  it('is given back as it was written, after a restart too', async () => {
    const first = await open()
    const lease = await first.add({ session_id: '\0\ud800' })
    const { header } = lease.run
    expect([await lease.request(), await lease.request()]).toEqual([REQUEST, REQUEST])
    await end(lease)

    const { runs, store } = await first.reopen()
    expect(store.healthy).toBe(true)
    const state = { status: 'completed', last_seq: 1, ended_at: 2 }
    expect(await runs.get(header.id)).toMatchObject({ header, state })
    expect(await runs.request(header)).toEqual(REQUEST)
    expect(await runs.read(header, 0)).toEqual([entry(1)])
    expect(await runs.get('absent')).toBeUndefined()
  })

  it('has its large request read through its lease', async () => {
    const { scheduler, leaseOn } = await open()
    const run = { ...newRun(), request: { ...REQUEST, input: { text: 'x'.repeat(100_000) } } }
    await scheduler.submit(run)
    expect(await (await leaseOn(run.header.id)).request()).toEqual(run.request)
  })

  it('has its journal read in pages, from any point', async () => {
    const { runs, add } = await open()
    const lease = await add()
    const entries = Array.from({ length: 100 }, (_, at) => entry(at + 1, 'x'.repeat(10_000)))
    await lease.commit(entries, { ...lease.run.state, last_seq: 100 })
    for (const from of [0, 1, 50, 99, 100]) {
      const read = []
      for (let page; (page = await runs.read(lease.run.header, from + read.length)).length > 0;) {
        expect(page.length).toBeLessThan(40)
        read.push(...page)
      }
      expect(read).toEqual(entries.slice(from))
    }
  })

  it('is not found by the key of an erased run that had its id', async () => {
    const { runs, scheduler, add, submit, leaseOn } = await open()
    const old = (await add()).run.header
    await end(await leaseOn(old.id))
    await runs.erase([old])
    const header = await submit('accepted', { id: old.id, created_at: 5 })
    const lease = await leaseOn(old.id, 1)
    await write(lease, 1)
    await runs.answer(header, { seq: 1, attempt: 1, question_id: 'q' }, 'new')

    await scheduler.cancel(old, {})
    expect(await runs.answer(old, { seq: 2, attempt: 1, question_id: 'q' }, 'old')).toBe(false)
    expect(await runs.answerValue(old, 1)).toBeUndefined()
    expect(await runs.request(old)).toBeUndefined()
    expect(await runs.read(old, 0)).toEqual([])
    await write(lease, 2, { status: 'failed', ended_at: 6 })
    await runs.erase([old])
    const { signals } = (await runs.get(old.id))!
    expect([signals.cancel, signals.answer?.seq]).toEqual([undefined, 1])
  })

  it('is refused as overloaded once the store has closed', async () => {
    const { runs, store, scheduler } = await open()
    await store.close()
    expect(store.healthy).toBe(false)
    await expect(runs.get('any')).rejects.toMatchObject({ code: 'overloaded' })
    await expect(scheduler.submit(newRun())).rejects.toMatchObject({ code: 'overloaded' })
  })
})

describe('finding runs', () => {
  it('pages through exactly those that fit any set of filters and that the caller may see', async () => {
    const { runs: store, add } = await open()
    const fields = {
      user: fc.constantFrom('ada', 'bob', 'eve'),
      agent_id: fc.constantFrom('a', 'b'),
      status: fc.constantFrom('queued', 'running', 'completed', 'failed', 'cancelled'),
      session_id: fc.constantFrom('s', '\0\ud800'),
    }
    const scope = fc.constantFrom('support', 'audit', 'other')
    const visible_to = fc.option(scope, { nil: undefined, freq: 2 })
    const runs = []
    for (const run of fc.sample(fc.record({ ...fields, visible_to }), { seed: 1, numRuns: 80 })) {
      const { status, ...header } = run
      const lease = await add(header)
      await write(lease, 1, { status: 'running' })
      await write(lease, 2, { status, ended_at: /queued|running/.test(status) ? undefined : 2 })
      runs.unshift({ ...run, id: idOf(lease) })
    }
    const property = fc.asyncProperty(
      fc.record(fields, { requiredKeys: [] }),
      fc.array(scope, { maxLength: 2 }),
      fc.integer({ min: 1, max: 12 }),
      async (filter: any, scopes, limit) => {
        const fitting = runs.filter((run) => Object.keys(filter).every((k) => run[k] === filter[k]))
        const all = await store.list({ ...filter, limit: 100 })
        expect(all.runs.map(({ header }) => header.id)).toEqual(fitting.map(({ id }) => id))

        const caller = { user: 'ada', scopes, admin: false }
        const shared = new Set(['support', 'audit', 'other'])
        const listed = []
        for (let cursor; cursor !== null;) {
          const page = await listVisible(store, caller, { ...filter, limit, cursor }, shared)
          listed.push(...page.runs.map((run) => run.paperclip_id))
          cursor = page.next_cursor
          if (cursor !== null) expect(page.runs).toHaveLength(limit)
        }
        const visible = fitting.filter((it) => it.user === 'ada' || scopes.includes(it.visible_to))
        expect(listed).toEqual(visible.map(({ id }) => id))
      },
    )
    await fc.assert(property, { seed: 1, numRuns: 300 })
  })

  it('goes by parent, and by the traceback of any attempt', async () => {
    const { runs, add } = await open()
    const [child, other] = [await add({ parent: { id: 'p', attempt: 1, depth: 1 } }), await add()]
    await end(other, { past: [{ traceback_id: 't1' }, {}, { traceback_id: 't2' }] })
    const found = async (filter) =>
      (await runs.list({ ...filter, limit: 9 })).runs.map(({ header }) => header.id)
    expect(await found({ parent_id: 'p' })).toEqual([idOf(child)])
    for (const traceback_id of ['t1', 't2']) {
      expect(await found({ traceback_id })).toEqual([idOf(other)])
    }
    expect(await found({ traceback_id: 't3' })).toEqual([])
  })

  it('serves from the cache the run that ended last', async () => {
    const { runs, add } = await open()
    const [slow, quick] = [await add(), await add()]
    await end(quick, { ended_at: 2, cache_key: 'k' })
    await end(slow, { ended_at: 3, cache_key: 'k' })
    expect((await runs.cached('k'))!.header.id).toBe(idOf(slow))
    await runs.erase([slow.run.header])
    expect((await runs.cached('k'))!.header.id).toBe(idOf(quick))
    expect(await runs.cached('other')).toBeUndefined()
  })
})

describe('listeners', () => {
  it('hear of one run or of all, in order, whatever the size, until they leave', async () => {
    const { runs, add } = await open()
    const [lease, other] = [await add(), await add()]
    const [one, all] = [[], []]
    const leave = runs.subscribe(idOf(lease), { entries: (entries) => one.push(...entries) })
    runs.subscribe(undefined, { entries: (_, { id }) => all.push(id) })
    const entries = [entry(1, 'x'.repeat(400_000)), entry(2)]
    await lease.commit(entries, { ...lease.run.state, last_seq: 2 })
    await expect.poll(() => one).toEqual(entries)
    leave()
    await write(lease, 3)
    await write(other, 1)
    await expect.poll(() => all.slice(-2)).toEqual([idOf(lease), idOf(other)])
    expect(one).toHaveLength(2)
  })

  it('may write to another run of the same commit', async () => {
    const { runs, add } = await open()
    const [first, second] = [await add(), await add()]
    const more = new Promise((resolve) =>
      runs.subscribe(idOf(first), { entries: () => resolve(write(second, 2)) }),
    )
    await Promise.all([write(first, 1), write(second, 1), more])
    expect((await runs.read(second.run.header, 0)).map(({ seq }) => seq)).toEqual([1, 2])
  })
})

describe('signals', () => {
  const to = (seq: number) => ({ seq, attempt: 1, question_id: `q${seq}` })

  it('give each question one answer, whose value is not in the record', async () => {
    const first = await open()
    const lease = await first.add()
    const { header } = lease.run
    const heard = []
    lease.onSignal = ({ answer }) => heard.push(answer)
    const both = [null, 'late'].map((value) => first.runs.answer(header, to(3), value))
    expect(await Promise.all(both)).toEqual([true, false])
    expect(await first.runs.answer(header, to(2), 'earlier')).toBe(false)
    expect(await first.runs.answerValue(header, 3)).toEqual({ value: null })
    await expect.poll(() => heard.at(-1)).toEqual(to(3))
    expect(await first.runs.answer(header, to(5), [{}, []])).toBe(true)

    const { runs, leaseOn } = await first.reopen()
    expect((await runs.get(header.id))!.signals.answer).toEqual(to(5))
    expect(await runs.answerValue(header, 3)).toBeUndefined()
    const next = await leaseOn(header.id)
    expect(next.run.signals.answer).toEqual(to(5))
    await end(next)
    expect(await runs.answer(header, to(7), 'too late')).toBe(false)
    expect(await runs.answerValue(header, 5)).toEqual({ value: [{}, []] })
  })

  it('bring the first cancel to the holder', async () => {
    const { runs, scheduler, add } = await open()
    const lease = await add()
    const heard = new Promise((resolve) => (lease.onSignal = ({ cancel }) => resolve(cancel)))
    for (const reason of ['first', 'second']) await scheduler.cancel(lease.run.header, { reason })
    expect(await heard).toEqual({ reason: 'first' })
    expect((await runs.get(idOf(lease)))!.signals.cancel).toEqual({ reason: 'first' })
  })

  it("let an early cancel stop one run, and only its own user's", async () => {
    const { runs, add, submit, leaseOn } = await open()
    for (const id of ['mine', 'theirs']) await runs.cancelEarly(id, 'ada', { reason: 'early' })
    expect((await add({ id: 'theirs', user: 'bob' })).run.signals.cancel).toBeUndefined()
    const stopped = await add({ id: 'mine' })
    expect([stopped.slot, stopped.run.signals.cancel]).toEqual([false, { reason: 'early' }])
    await end(stopped)
    await runs.erase([stopped.run.header])
    await submit('accepted', { id: 'mine', created_at: 5 })
    expect((await leaseOn('mine', 1)).run.signals.cancel).toBeUndefined()
  })

  it('pass callbacks to the holder in order, whatever their size', async () => {
    const { runs, add } = await open()
    const lease = await add()
    const heard = []
    lease.onCallback = (attempt, callback) => heard.push([attempt, callback])
    const sent = [400_000, 1, 400_000, 2].map((size, at) => [at, { text: 'x'.repeat(size) }] as any)
    for (const [attempt, callback] of sent) await runs.callBack(idOf(lease), attempt, callback)
    await expect.poll(() => heard).toEqual(sent)
  })
})

it('erases and sweeps only runs that have ended, however many live ones come first', async () => {
  const { runs: store, add } = await open()
  const live = await Promise.all(Array.from({ length: 120 }, () => add()))
  const [old, recent] = [await add(), await add()]
  await end(old, { status: 'failed', ended_at: 2 })
  await end(recent, { status: 'failed', ended_at: 3 })
  await store.erase([live[0]!.run.header])
  await store.sweep(3)
  const { runs } = await store.list({ limit: 200 })
  expect(runs.map(({ header }) => header.id).sort()).toEqual([...live, recent].map(idOf).sort())
  expect(await store.read(old.run.header, 0)).toEqual([])
})
