import { expect, it } from 'vitest'
import type { Lease, RunStore } from '../../src/gateway/stores/store.js'
import { end, entry, idOf, open } from './rig.js'

const record = (number: number, text = 'é\0\n\ud800') => JSON.stringify({ number, text })
const records = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => record(from + index))

/** Commits the last of the `count` records that the run then has. */
const store = (lease: Lease, count: number, steps: string[]) =>
  lease.commit([], { ...lease.run.state, steps: { records: count } as any }, [], steps)

async function pagesOf(runs: RunStore, { run }: Lease, after = 0) {
  const pages: string[][] = []
  for (let page; (page = await runs.steps(run.header, after)).length > 0; after += page.length)
    pages.push(page)
  return pages
}

it('stores step records with their state, and reads them from any one on', async () => {
  const first = await open()
  const [lease, plain] = [await first.add(), await first.add()]
  void store(lease, 1, records(1, 1))
  await store(lease, 3, records(2, 3))
  const state = { ...lease.run.state, last_seq: 1, steps: { records: 5 } as any }
  await lease.commit([entry(1)], state, [], records(4, 5))

  const { runs } = await first.reopen()
  const { header } = lease.run
  for (let after = 0; after <= 5; after++)
    expect(await runs.steps(header, after)).toEqual(records(after + 1, 5))
  expect(await runs.read(header, 0)).toEqual([entry(1)])
  expect((await runs.get(header.id))!.state).toEqual(state)
  expect(await runs.steps(plain.run.header, 0)).toEqual([])
  expect(await runs.steps({ ...header, created_at: 9 }, 0)).toEqual([])
})

it('refuses records that the state does not count, and those of a void lease', async () => {
  const { runs, add } = await open()
  const lease = await add()
  await store(lease, 1, records(1, 1))
  for (const count of [1, 3])
    await expect(store(lease, count, records(2, 2))).rejects.toThrow('step record is number 2')
  lease.release()
  await expect(store(lease, 2, records(2, 2))).rejects.toThrow('no longer holds the run')
  expect(await runs.steps(lease.run.header, 0)).toEqual(records(1, 1))
})

it('reads a long history, and a large record, in pages of bounded size', async () => {
  const { runs, add } = await open()
  const [lease, next] = [await add(), await add()]
  const all = [...records(1, 30_000), record(0, 'x'.repeat(3_000_000)), ...records(30_002, 30_010)]
  await Promise.all([store(lease, all.length, all), store(next, 1, records(1, 1))])
  const pages = await pagesOf(runs, lease)
  expect(pages.flat().join() === all.join()).toBe(true)
  for (const page of pages) expect(page.length).toBeLessThan(10_000)
  expect((await pagesOf(runs, lease, 30_001)).flat()).toEqual(records(30_002, 30_010))
})

it('holds a million records, and keeps the next run apart', async () => {
  const { runs, add } = await open()
  const [lease, next] = [await add(), await add()]
  await store(lease, 999_999, Array(999_999).fill('0'))
  await Promise.all([store(lease, 1_000_000, ['1']), store(next, 1, ['2'])])
  expect((await pagesOf(runs, lease, 999_998)).flat()).toEqual(['0', '1'])
})

it.each(['erase', 'sweep'])('keeps the records of an ended run until its %s', async (how) => {
  const first = await open()
  const lease = await first.add()
  const { header } = lease.run
  await store(lease, 6, Array(6).fill(record(0, 'x'.repeat(1_000_000))))
  await end(lease, { steps: { records: 6 } })
  expect((await pagesOf(first.runs, lease)).flat()).toHaveLength(6)
  await (how === 'erase' ? first.runs.erase([header]) : first.runs.sweep(3))
  expect(await first.runs.steps(header, 0)).toEqual([])

  // This run has the same key, and may have the same number.
  const { runs, add } = await first.reopen()
  const again = await add({ id: idOf(lease) })
  await store(again, 1, records(1, 1))
  expect(await pagesOf(runs, again)).toEqual([records(1, 1)])
})
