import { expect, it } from 'vitest'
import { MAX_IN_FLIGHT, Pace, retryDelay } from '../../src/gateway/webhooks/pace.js'

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000]

it('waits a second at first, and at last ten minutes', () => {
  expect([1, 2, 3, 11, 5000].map((tries) => retryDelay(tries, 0))).toEqual([
    1000, 2000, 4000, 600_000, 600_000,
  ])
  expect(retryDelay(1, 1)).toBe(750)
})

it('tries a receiver that is down once in two minutes, however many webhooks wait', () => {
  const [pace, times] = [new Pace(), [] as number[]]
  for (let now = 0; now < DAY_MS; now += 1000) {
    for (let room = pace.width(now); room > 0; room--) pace.failed(`${times.push(now)}`, now)
  }
  expect(times.slice(0, 11)).toEqual([...Array(MAX_IN_FLIGHT).fill(0), 1000, 3000, 7000])
  expect(times.at(-1)! - times.at(-2)!).toBe(2 * MINUTE_MS)
  pace.reset()
  expect(pace.width(DAY_MS)).toBe(MAX_IN_FLIGHT)
})

it('does not hold one bad webhook against its receiver', () => {
  const pace = new Pace()
  for (let now = 0; now < 100; now++) pace.failed('bad', now)
  expect(pace.width(100)).toBe(MAX_IN_FLIGHT)
})

it('pauses as Retry-After asks, for up to ten minutes', () => {
  const pace = new Pace()
  pace.failed('one', 0, DAY_MS)
  expect([pace.width(10 * MINUTE_MS - 1), pace.width(10 * MINUTE_MS)]).toEqual([0, MAX_IN_FLIGHT])
})
