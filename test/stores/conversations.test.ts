import { describe, expect, it } from 'vitest'
import { end, entry, falseClock, newRun, open, REQUEST } from './rig.js'
import { addTurn, blanked, closed, KEY, newTurn, parked } from './turns.js'

const ODD = 'é\0\ud800\n":\\'
const numbers = (turns: { n: number }[]) => turns.map(({ n }) => n)

async function withStore(options?: Parameters<typeof open>[0]) {
  const rig = await open(options)
  return { ...rig, conversations: rig.store.conversations }
}

describe('a new turn', () => {
  it('is stored with its run, whatever characters it has, and outlasts a restart', async () => {
    const first = await open()
    const key = { user: ODD, conversation_id: 'a:b.c-d_' }
    const run = newTurn(1, { ...key, text: ODD })
    expect(await first.scheduler.submit(run)).toBe('accepted')
    const { store, runs } = await first.reopen()
    const { conversations } = store
    expect(await runs.request(run.header)).toEqual(REQUEST)
    expect(await conversations.get(key)).toEqual(run.turn.conversation)
    expect(await conversations.link(key, run.header.id)).toEqual(run.link)
    expect(await conversations.open(key)).toEqual([run.link])
    expect(await conversations.branch(key, 1, 9)).toEqual([run.turn.turn])
    expect((await conversations.list(ODD, { limit: 9 })).conversations).toEqual([
      run.turn.conversation,
    ])

    for (const user of ['é', ODD.replace('\ud800', '\ud801'), ODD.toWellFormed()]) {
      const other = { ...key, user }
      expect(await conversations.get(other)).toBeUndefined()
      expect(await conversations.link(other, run.header.id)).toBeUndefined()
      expect(await conversations.links(other, 0, 9)).toEqual([])
      expect(await conversations.open(other)).toEqual([])
      expect(await conversations.branch(other, 1, 9)).toEqual([])
      expect((await conversations.list(user, { limit: 9 })).conversations).toEqual([])
    }
  })

  it('wins its place once among rivals, and the losers can read what moved', async () => {
    const { scheduler, conversations, runs } = await withStore()
    for (const n of [1, 2]) {
      const rivals = [newTurn(n), newTurn(n), newTurn(n)]
      const outcomes = await Promise.all(
        rivals.map(async (run) => [
          await scheduler.submit(run),
          (await conversations.get(KEY))?.turns,
          (await runs.get(run.header.id)) !== undefined,
        ]),
      )
      expect(outcomes).toEqual([
        ['accepted', n, true],
        ['moved', n, false],
        ['moved', n, false],
      ])
    }
  })

  it('stores nothing if its conversation has moved, its id exists, or the gateway is full', async () => {
    const rig = await withStore()
    const { scheduler, conversations, runs } = rig
    expect(await scheduler.submit(newTurn(2))).toBe('moved')
    const first = newTurn(1)
    expect(await Promise.all([scheduler.submit(first), scheduler.submit(first)])).toEqual([
      'accepted',
      'exists',
    ])
    for (const run of [newTurn(1), newTurn(3), newTurn(2, { created_at: 7 })]) {
      expect(await scheduler.submit(run)).toBe('moved')
      expect(await runs.get(run.header.id)).toBeUndefined()
    }
    expect(await scheduler.submit({ ...newTurn(2), header: first.header })).toBe('exists')
    expect(await scheduler.submit({ ...newTurn(2), maxLiveRuns: 1 })).toBe('full')
    expect(await conversations.get(KEY)).toEqual(first.turn.conversation)
    expect(await conversations.links(KEY, 0, 9)).toEqual([first.link])
  })

  it('may have to wait for a slot', async () => {
    const { scheduler, conversations, add } = await withStore({ limits: { a: { slots: 1 } } })
    await add()
    const run = newTurn(1)
    expect(await scheduler.submit(run)).toBe('deferred')
    expect(await conversations.open(KEY)).toEqual([run.link])
  })
})

describe('a run that is created parked', () => {
  it('has its waiting state, is not live, and is not refused by the limit on those', async () => {
    const first = await open()
    await first.add()
    const run = { ...parked(newRun()), maxLiveRuns: 1 }
    expect(await first.scheduler.submit(run)).toBe('deferred')
    expect(await first.scheduler.submit({ ...newRun(), maxLiveRuns: 2 })).toBe('accepted')
    const { scheduler, runs, leases } = await first.reopen()
    expect((await runs.get(run.header.id))!.state).toEqual(run.deferred().state)
    expect(await runs.read(run.header, 0)).toEqual([entry(1)])
    expect((await runs.list({ user: 'ada', status: 'queued', limit: 9 })).runs).toHaveLength(3)
    expect(await scheduler.countParked()).toBe(1)
    expect([...first.leases, ...leases].map((it) => it.run.header)).not.toContainEqual(run.header)
  })

  it.each(['a nudge', 'a cancel', 'an early cancel', 'its time'])(
    'gets a lease without a slot at once from %s',
    async (cause) => {
      const clock = falseClock()
      const { scheduler, runs, leaseOn } = await open({ clock })
      const run = parked(newRun(), clock.now() + 60_000)
      const { header } = run
      const cancel = cause.includes('cancel') ? { reason: 'no' } : undefined
      if (cause === 'an early cancel') await runs.cancelEarly(header.id, 'ada', cancel!)
      const created = scheduler.submit(run)
      if (cause === 'a nudge') await scheduler.nudge(header)
      if (cause === 'a cancel') await scheduler.cancel(header, cancel!)
      expect(await created).toBe('deferred')
      let lease: Awaited<ReturnType<typeof leaseOn>> | undefined
      void leaseOn(header.id).then((it) => (lease = it))
      await expect.poll(() => (cause === 'its time' && clock.skip(60_000), lease)).toBeDefined()
      expect(lease).toMatchObject({ slot: false, run: { state: run.deferred().state } })
      expect(lease!.run.signals.cancel).toEqual(cancel)
      await end(lease!)
      expect(await scheduler.countParked()).toBe(0)
    },
  )
})

describe('reading', () => {
  it('gives links in order, and a branch from its end back', async () => {
    const rig = await withStore()
    const { conversations } = rig
    for (const [index, follows] of [0, 1, 2, 1, 4, 0, 6, 7, 8, 9, 5].entries())
      await addTurn(rig, index + 1, { follows })
    expect(numbers(await conversations.links(KEY, 0, 2))).toEqual([1, 2])
    expect(numbers(await conversations.links(KEY, 8, 9))).toEqual([9, 10, 11])
    expect(await conversations.links(KEY, 11, 9)).toEqual([])
    expect(numbers(await conversations.open(KEY))).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11])
    expect(numbers(await conversations.branch(KEY, 11, 9))).toEqual([11, 5, 4, 1])
    expect(numbers(await conversations.branch(KEY, 10, 3))).toEqual([10, 9, 8])
    expect(numbers(await conversations.branch(KEY, 6, 9))).toEqual([6])
    expect(await conversations.branch(KEY, 12, 9)).toEqual([])
    expect(await conversations.get(KEY)).toMatchObject({ title: 'turn 1', updated_at: 11 })
  })

  it('ends a page of a branch with the turn that takes it past 1 MiB', async () => {
    const rig = await withStore()
    for (const [index, length] of [1, 600_000, 200_000, 200_000, 200_000].entries())
      await addTurn(rig, index + 1, { text: 'é'.repeat(length), title: '' })
    expect(numbers(await rig.conversations.branch(KEY, 5, 9))).toEqual([5, 4, 3])
    expect(numbers(await rig.conversations.branch(KEY, 2, 9))).toEqual([2])
  })

  it('lists the latest first, in pages, and refuses a cursor that is none', async () => {
    const rig = await withStore()
    const times = { a: 5, 'b-1': 900, 'b:2': 900, B: 900, c: 1000, d: 7 }
    for (const [conversation_id, updated_at] of Object.entries(times))
      await addTurn(rig, 1, { conversation_id, updated_at })
    await addTurn(rig, 2, { conversation_id: 'a', updated_at: 2000 })
    await addTurn(rig, 1, { user: 'bob' })
    for (const limit of [1, 3, 6]) {
      const pages = []
      for (let cursor: string | null | undefined; cursor !== null;) {
        const page = await rig.conversations.list('ada', { limit, cursor })
        pages.push(page.conversations.map((it) => it.conversation_id))
        cursor = page.next_cursor
      }
      expect(pages.flat()).toEqual(['a', 'c', 'b:2', 'b-1', 'B', 'd'])
      expect(pages).toHaveLength(6 / limit)
    }
    for (const cursor of ['', '7', 'x-a', '7-"']) {
      const listed = rig.conversations.list('ada', { limit: 1, cursor })
      await expect(listed).rejects.toMatchObject({ code: 'invalid_request' })
    }
  })
})

describe('changing', () => {
  it('closes a turn once, and only that of the run that is named', async () => {
    const rig = await withStore()
    const { conversations } = rig
    const [first, second] = [await addTurn(rig, 1), await addTurn(rig, 2)]
    for (const wrong of [{ id: second.header.id }, { created_at: 7 }, { n: 3 }]) {
      await conversations.close(KEY, { ...closed(first), ...wrong })
      await conversations.blank(KEY, { ...blanked(first), ...wrong })
    }
    expect(await conversations.open(KEY)).toEqual([first.link, second.link])
    await conversations.close(KEY, closed(first, ODD))
    await conversations.close(KEY, closed(first, 'again'))
    expect(await conversations.open(KEY)).toEqual([second.link])
    expect(await conversations.branch(KEY, 2, 9)).toEqual([second.turn.turn, closed(first, ODD)])
  })

  it('blanks a turn for good, and with the first one the title', async () => {
    const rig = await withStore()
    const { conversations } = rig
    const [first, second] = [await addTurn(rig, 1), await addTurn(rig, 2)]
    await conversations.blank(KEY, blanked(second))
    await conversations.close(KEY, closed(second))
    expect((await conversations.get(KEY))!.title).toBe('turn 1')
    await conversations.close(KEY, closed(first))
    await conversations.blank(KEY, blanked(first))
    expect(await conversations.branch(KEY, 2, 9)).toEqual([blanked(second), blanked(first)])
    expect(await conversations.idle(3, 9)).toHaveLength(1)
    // This turn was placed before the title was erased.
    await addTurn(rig, 3, { title: 'turn 1' })
    expect((await conversations.get(KEY))!.title).toBe('')
  })

  it('erases a conversation only as it was read, and frees its id', async () => {
    const rig = await withStore()
    const { conversations, runs } = rig
    const [first, other] = [await addTurn(rig, 1), await addTurn(rig, 1, { user: 'bob' })]
    const [second, erased] = await Promise.all([
      addTurn(rig, 2),
      conversations.erase(first.turn.conversation),
    ])
    expect(erased).toBe(false)
    const { conversation } = second.turn
    expect(await conversations.erase({ ...conversation, created_at: 7 })).toBe(false)
    expect(await conversations.erase(conversation)).toBe(true)
    expect(await conversations.erase(conversation)).toBe(true)
    expect(await conversations.get(KEY)).toBeUndefined()
    expect((await conversations.list('ada', { limit: 9 })).conversations).toEqual([])
    expect(await runs.get(first.header.id)).toBeDefined()
    expect(await conversations.open(other.turn.conversation)).toEqual([other.link])

    expect(await rig.scheduler.submit(newTurn(3))).toBe('moved')
    const anew = await addTurn(rig, 1, { created_at: 9 })
    expect(await conversations.open(KEY)).toEqual([anew.link])
    expect(await conversations.links(KEY, 0, 9)).toEqual([anew.link])
    expect(await conversations.link(KEY, second.header.id)).toBeUndefined()
  })

  it('tells a user of each change to their conversations, once it can be read', async () => {
    const rig = await withStore()
    const { conversations } = rig
    const heard: Promise<unknown>[] = []
    const stop = conversations.subscribe('ada', {
      changed: (conversation_id) =>
        heard.push(conversations.get({ user: 'ada', conversation_id }).then((it) => it?.title)),
      trouble: () => heard.push(Promise.resolve('trouble')),
    })
    const hears = (titles: unknown[]) => expect.poll(() => Promise.all(heard)).toEqual(titles)
    await addTurn(rig, 1, { user: 'bob' })
    const run = await addTurn(rig, 1)
    await hears(['turn 1'])
    await conversations.close(KEY, closed(run))
    await conversations.blank(KEY, blanked(run))
    await hears(['turn 1', ''])
    await conversations.erase(run.turn.conversation)
    await hears(['turn 1', '', undefined])
    const later = new Promise((changed) =>
      conversations.subscribe('ada', { changed, trouble() {} }),
    )
    stop()
    await addTurn(rig, 1)
    expect(await later).toBe('c1')
    expect(heard).toHaveLength(3)
  })
})

describe('retention', () => {
  it('finds a conversation idle only once every turn has closed, by the latest end', async () => {
    const rig = await withStore()
    const { conversations } = rig
    const [first, second] = [await addTurn(rig, 1), await addTurn(rig, 2)]
    await conversations.close(KEY, closed(second, '', 100))
    expect(await conversations.idle(1000, 9)).toEqual([])
    await conversations.close(KEY, closed(first, '', 50))
    expect(await conversations.idle(100, 9)).toEqual([])
    expect(await conversations.idle(101, 9)).toEqual([await conversations.get(KEY)])
    const other = await addTurn(rig, 1, { user: ODD })
    await conversations.close(other.turn.conversation, closed(other))
    expect(await conversations.idle(101, 1)).toHaveLength(1)
    await addTurn(rig, 3)
    expect(await conversations.idle(1000, 9)).toEqual([other.turn.conversation])
    await conversations.erase(other.turn.conversation)
    expect(await conversations.idle(1000, 9)).toEqual([])
  })

  it.each(['closed', 'blanked', 'erased'])(
    'keeps the run of an open turn, across a restart, until the turn is %s',
    async (how) => {
      const first = await open()
      const [early, late] = [newTurn(1), newTurn(2)]
      for (const run of [early, late]) await first.scheduler.submit(run)
      const plain = await first.add()
      await end(plain)
      await end(await first.leaseOn(early.header.id))
      await first.runs.sweep(10)
      // This one ends after the sweep has passed it.
      await end(await first.leaseOn(late.header.id), { ended_at: 15 })
      await first.runs.sweep(20)
      const { runs, store } = await first.reopen()
      const left = async () => (await runs.list({ limit: 9 })).runs.map((run) => run.header.id)
      await runs.sweep(20)
      expect(await left()).toEqual([late.header.id, early.header.id])

      for (const run of [early, late]) {
        if (how === 'closed') await store.conversations.close(KEY, closed(run))
        if (how === 'blanked') await store.conversations.blank(KEY, blanked(run))
      }
      if (how === 'erased') await store.conversations.erase(late.turn.conversation)
      await runs.sweep(10)
      expect(await left()).toEqual([late.header.id])
      await runs.sweep(20)
      expect(await left()).toEqual([])
      expect(await store.conversations.links(KEY, 0, 9)).toHaveLength(how === 'erased' ? 0 : 2)
    },
  )

  it('sweeps a run that ends after its turn was erased', async () => {
    const { scheduler, conversations, runs, leaseOn } = await withStore()
    const run = newTurn(1)
    await scheduler.submit(run)
    await runs.sweep(10)
    await conversations.erase(run.turn.conversation)
    await end(await leaseOn(run.header.id))
    await runs.sweep(10)
    expect(await runs.get(run.header.id)).toBeUndefined()
  })
})
