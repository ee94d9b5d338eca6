import { expect, it } from 'vitest'
import { COUNTERS_A_STEP } from '../../src/gateway/stores/counter-store.js'
import { open } from './rig.js'

const TIME = 1_800_000_000_000
const counter = (count: number, fields = {}) => ({
  until: TIME,
  series: 'hour:a',
  name: 'n',
  count,
  ...fields,
})

it('adds up counts, by their time and series, over a restart', async () => {
  const first = await open()
  const others = [counter(5, { series: 'hour:' }), counter(7, { until: TIME + 1 })]
  await Promise.all(
    [[counter(1), ...others], [counter(2 ** 32)]].map((some) => first.store.counters.add(some)),
  )

  const { counters } = (await first.reopen()).store
  expect(await counters.read('hour:a', [TIME - 1, TIME])).toEqual([counter(2 ** 32 + 1)])
  expect(await counters.read('hour:', [TIME, TIME + 1])).toEqual([others[0]])
})

it('sweeps all the counters whose time has passed, and no other', async () => {
  const { counters } = (await open()).store
  const all = Array.from({ length: COUNTERS_A_STEP + 2 }, (_, n) => counter(1, { until: TIME - n }))
  await counters.add(all)
  await counters.sweep(TIME)
  expect(
    await counters.read(
      'hour:a',
      all.map(({ until }) => until),
    ),
  ).toEqual([counter(1)])
})
