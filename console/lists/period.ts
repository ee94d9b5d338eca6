/** The time that a view covers: a `period` up to now, or from `since` to `until`. */
import type { Query } from '../address.js'

const HOUR = 3_600_000
const DAY = 24 * HOUR

export const PERIODS = new Map([
  ['hour', { name: 'Last hour', ms: HOUR }],
  ['day', { name: 'Last 24 hours', ms: DAY }],
  ['week', { name: 'Last 7 days', ms: 7 * DAY }],
  ['month', { name: 'Last 30 days', ms: 30 * DAY }],
])

export const periodOptions = [...PERIODS].map(([period, { name }]) => [period, name])

/** A period moves with the clock, so this is worked out for each read. */
export function rangeOf({ period = '', since, until }: Query): { since?: string; until?: string } {
  const ms = PERIODS.get(period)?.ms
  return ms ? { since: new Date(Date.now() - ms).toISOString() } : { since, until }
}
