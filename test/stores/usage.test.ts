import { expect, it } from 'vitest'
import { end, giveBack, idOf, open, write } from './rig.js'
import { spending, usageIn } from './turns.js'

const ODD = 'é\0\ud800\n":\\'

it('writes a record with each commit that changes what a run has spent, and keeps it', async () => {
  const first = await open()
  await end(await first.add())
  const lease = await first.add({ user: ODD, tenant: ODD, visible_to: ODD })
  const { id } = lease.run.header
  const record = { id, created_at: 1, user: ODD, tenant: ODD, visible_to: ODD }
  await write(lease, 1, { spent: spending(1, ODD) })
  expect(await usageIn(first.store)).toEqual([{ ...record, spent: spending(1, ODD) }])
  const spent = [...spending(5, ODD), ...spending(7)]
  void write(lease, 2, { spent })
  await write(lease, 3, { spent, status: 'completed', ended_at: 2 })
  await first.runs.sweep(10)

  const { store, runs } = await first.reopen()
  expect(await runs.get(id)).toBeUndefined()
  for (const filter of [{}, { user: ODD }, { visible_to: ODD }])
    expect(await usageIn(store, filter)).toEqual([{ ...record, spent }])
  expect(await usageIn(store, { user: ODD.toWellFormed() })).toEqual([])
})

it('keeps one record for a run with several holders, and another for the next with its id', async () => {
  const { store, runs, add, leaseOn, submit } = await open()
  const lease = await add()
  const id = idOf(lease)
  await giveBack(lease, { spent: spending(1) })
  await end(await leaseOn(id, 1), { spent: spending(2) })
  await runs.erase([lease.run.header])
  await submit('accepted', { id, created_at: 5 })
  await end(await leaseOn(id, 2), { spent: spending(3) })
  expect((await usageIn(store)).map(({ spent }) => spent)).toEqual([spending(2), spending(3)])
})

it('finds records by user, scope and time', async () => {
  const { store, add } = await open()
  for (const fields of [
    { created_at: 9 },
    { created_at: 10, visible_to: 'team' },
    { created_at: 11, user: 'bob', visible_to: 'team' },
    { created_at: 100, user: 'bob' },
  ])
    await end(await add(fields), { spent: spending(1) })
  const times = async (filter: object) => (await usageIn(store, filter)).map((it) => it.created_at)
  expect(await times({ user: 'ada' })).toEqual([9, 10])
  expect(await times({ visible_to: 'team' })).toEqual([10, 11])
  expect(await times({ user: 'bob', visible_to: 'team' })).toEqual([11])
  expect(await times({ since: 10, until: 100 })).toEqual([10, 11])
  expect(await times({ user: 'bob', since: -5, until: 12 })).toEqual([11])
  expect(await times({ since: 100, until: 10 })).toEqual([])
  expect(await times({ until: -5 })).toEqual([])
})

it('reads and anonymizes more than a page, and keeps the figures', async () => {
  const { store, add } = await open()
  const leases = await Promise.all(
    Array.from({ length: 510 }, () => add({ tenant: 'acme', visible_to: 'team' })),
  )
  await Promise.all(leases.map((lease) => write(lease, 1, { spent: spending(1) })))
  await end(await add({ user: 'bob' }), { spent: spending(2) })
  const pages = []
  for await (const page of store.usage.records({ user: 'ada', since: 0, until: 9 }))
    pages.push(page)
  expect(pages).toHaveLength(2)
  expect(pages.flat().map(({ id }) => id)).toEqual(leases.map(idOf).sort())

  await store.usage.anonymize('ada')
  // A later commit does not bring the name back.
  await write(leases[0]!, 2, { spent: spending(9) })
  expect(await usageIn(store, { user: 'ada' })).toEqual([])
  const shared = await usageIn(store, { visible_to: 'team' })
  expect(shared.map(({ user, tenant }) => [user, tenant])).toEqual(
    Array(510).fill([undefined, 'acme']),
  )
  expect(shared.reduce((sum, { spent }) => sum + spent[0]!.input_tokens, 0)).toBe(518)
  expect(await usageIn(store, { user: 'bob' })).toMatchObject([{ spent: spending(2) }])
})
