/** How activity is kept in the store's counters. All of this is part of the store's format. */

export const MINUTE_MS = 60_000

/** Each period has counters of its own, so a chart reads as many as it shows. */
export const PERIODS = {
  hour: { step_ms: MINUTE_MS, buckets: 60 },
  day: { step_ms: 15 * MINUTE_MS, buckets: 96 },
  week: { step_ms: 120 * MINUTE_MS, buckets: 84 },
  month: { step_ms: 720 * MINUTE_MS, buckets: 60 },
}
export type Period = keyof typeof PERIODS
export const PERIOD_NAMES = Object.keys(PERIODS) as Period[]

export type Outcome = 'completed' | 'partial' | 'failed' | 'cancelled'
/** A latency's name has its class, and a refusal's its code and its agent, if that is known. */
export type CounterName = Outcome | `latency:${number}` | `refused:${string}:${string}`

/** With no `agentId`, the series that counts all agents. */
export const seriesOf = (period: Period, agentId = ''): string => `${period}:${agentId}`

/** When the bucket that holds this time leaves the period. */
export function untilOf(period: Period, time: number): number {
  const { step_ms, buckets } = PERIODS[period]
  return (Math.floor(time / step_ms) + buckets) * step_ms
}

/** Each doubling of latency has four classes, so a class's middle is within 10% of any latency in it. */
export const latencyClassOf = (ms: number): number => Math.round(4 * Math.log2(Math.max(ms, 1)))
export const middleOfLatencyClass = (latencyClass: number): number =>
  Math.round(2 ** (latencyClass / 4))
