import fc from 'fast-check'
import { expect, it } from 'vitest'
import { SortedList } from '../../src/gateway/stores/sorted-list.js'

it('keeps the order of a sorted array while it grows to many blocks, and empties', () => {
  const keys = fc.sample(fc.constantFrom(0, 1, 2, 3, Infinity), { seed: 1, numRuns: 2_000 })
  const items = keys.map((key, at) => ({ key, rank: (at * 7_919) % keys.length }))
  const list = new SortedList<(typeof items)[number]>(({ key }) => key)
  function check(held: typeof items) {
    const sorted = held.toSorted((a, b) => a.key - b.key || a.rank - b.rank)
    expect([list.size, list.lowest]).toEqual([sorted.length, sorted[0]?.key ?? Infinity])
    expect(list.upTo(Infinity)).toEqual(sorted)
    expect(list.upTo(1)).toEqual(sorted.filter(({ key }) => key <= 1))
    expect(list.first(300)).toEqual(sorted.slice(0, 300))
  }
  for (const item of items) list.add(item)
  list.delete({ ...items[0]! })
  check(items)
  while (items.length > 0) {
    for (const item of items.splice(0, 499)) {
      list.delete(item)
      list.delete(item)
    }
    check(items)
  }
})
