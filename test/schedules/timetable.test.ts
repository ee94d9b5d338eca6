import { describe, expect, it, vi } from 'vitest'
import { Timetable } from '../../src/gateway/schedules/timetable.js'

const MINUTE = 60_000
const HOUR = 60 * MINUTE

function ticksOf(table: Timetable, from: number, until: number): number[] {
  const ticks: number[] = []
  for (let tick = table.next(from); tick <= until; tick = table.next(tick)) ticks.push(tick)
  return ticks
}

/** Each zone with the moments at which its clocks go forward and back. */
const CHANGES = [
  ['Europe/Berlin', '2027-03-28T01:00Z', '2027-10-31T01:00Z'],
  ['America/New_York', '2027-03-14T07:00Z', '2027-11-07T06:00Z'],
  ['Australia/Sydney', '2027-10-02T16:00Z', '2027-04-03T16:00Z'],
  // By half an hour, and at midnight.
  ['Australia/Lord_Howe', '2027-10-02T15:30Z', '2027-04-03T15:00Z'],
  ['America/Santiago', '2024-09-08T04:00Z', '2024-04-07T03:00Z'],
].flatMap(([zone, ...moments]) => moments.map((moment) => [zone!, moment] as const))

describe.each(CHANGES)('in %s around %s', (timeZone, moment) => {
  const change = Date.parse(moment)
  const local = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' })
  const around = (line: string, hours: number) =>
    ticksOf(new Timetable(line, timeZone), change - hours * HOUR, change + hours * HOUR)
  const gapsOf = (ticks: number[]) => new Set(ticks.slice(1).map((tick, at) => tick - ticks[at]!))

  it('the clocks do change', () => {
    const wall = (time: number) => Date.parse(`${local.format(time).replace(' ', 'T')}Z`)
    expect(wall(change) - wall(change - MINUTE)).not.toBe(MINUTE)
  })

  it.each([
    ['30 2 * * *', 1],
    ['15 2 * * *', 1],
    ['0 2 * * *', 1],
    ['30 1 * * *', 1],
    ['30 0 * * *', 1],
    ['30 23 * * *', 1],
    ['10 30 2 * * *', 1],
    ['30 2,14 * * *', 2],
  ])('%s comes %i a day', (line, times) => {
    const days = around(line, 96).map((tick) => local.format(tick).slice(0, 10))
    const counts = [...new Set(days)].map((day) => days.filter((one) => one === day).length)
    expect(counts.slice(1, 7)).toEqual(Array(6).fill(times))
  })

  it('a job for every minute or hour neither stalls nor bursts', () => {
    expect(gapsOf(around('* * * * *', 1.1))).toEqual(new Set([MINUTE]))
    const hourly = gapsOf(around('0 * * * *', 6))
    // The top of the hour moves with the clocks.
    if (timeZone === 'Australia/Lord_Howe') hourly.delete(1.5 * HOUR)
    expect(hourly).toEqual(new Set([HOUR]))
  })

  it.each(['30 2 * * *', '30 1 * * *', '0 * * * *'])(
    '%s has the same ticks from any moment',
    (line) => {
      const [table, ticks] = [new Timetable(line, timeZone), around(line, 30)]
      for (let now = change - 2 * HOUR; now < change + 2 * HOUR; now += 15 * MINUTE) {
        for (const time of [now - 1, now]) {
          expect(table.next(time)).toBe(ticks.find((tick) => tick > time))
          expect(table.latest(change - 30 * HOUR, time)).toBe(
            ticks.findLast((tick) => tick <= time),
          )
        }
      }
    },
  )
})

it('finds the latest of 300 million missed ticks in a few steps', () => {
  const table = new Timetable('* * * * * *', 'Europe/Berlin')
  const steps = vi.spyOn(table, 'next')
  const now = Date.parse('2037-01-01T00:00:07.500Z')
  expect(table.latest(Date.parse('2027-01-01'), now)).toBe(now - 500)
  expect(steps.mock.calls.length).toBeLessThan(100)
  expect(table.latest(now - 500, now)).toBeUndefined()
})
