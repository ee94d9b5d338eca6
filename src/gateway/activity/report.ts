/** Reads the counters of a period as what the console's charts show. */
import type { Counter, CounterStore } from '../stores/counter-store.js'
import {
  middleOfLatencyClass,
  PERIODS,
  seriesOf,
  untilOf,
  type Outcome,
  type Period,
} from './series.js'

export interface Totals extends Record<Outcome | 'refused', number> {
  p50_ms: number | null
  p95_ms: number | null
}

export interface Activity {
  step_ms: number
  /** The oldest first. The last is not over yet. */
  buckets: (Totals & { at: string })[]
  total: Totals
  /** The most frequent first. */
  refusals: { agent_id: string | null; code: string; count: number }[]
}

export async function readActivity(
  store: CounterStore,
  period: Period,
  agentId: string | undefined,
  now: number,
): Promise<Activity> {
  const { step_ms, buckets } = PERIODS[period]
  const starts = Array.from(
    { length: buckets },
    (_, n) => now - (now % step_ms) - (buckets - 1 - n) * step_ms,
  )
  const byUntil = new Map(starts.map((at) => [untilOf(period, at), [] as Counter[]]))
  const counters = await store.read(seriesOf(period, agentId), [...byUntil.keys()])
  for (const counter of counters) byUntil.get(counter.until)!.push(counter)
  return {
    step_ms,
    buckets: starts.map((at) => ({
      at: new Date(at).toISOString(),
      ...totalsOf(byUntil.get(untilOf(period, at))!),
    })),
    total: totalsOf(counters),
    refusals: refusalsIn(counters),
  }
}

function totalsOf(counters: Counter[]): Totals {
  const counts = { completed: 0, partial: 0, failed: 0, cancelled: 0, refused: 0 }
  const histogram: Histogram = []
  for (const { name, count } of counters) {
    const [kind, latencyClass] = name.split(':')
    if (kind === 'latency') histogram.push([middleOfLatencyClass(Number(latencyClass)), count])
    else counts[kind as keyof typeof counts] += count
  }
  histogram.sort(([a], [b]) => a - b)
  return { ...counts, p50_ms: percentile(histogram, 50), p95_ms: percentile(histogram, 95) }
}

type Histogram = [ms: number, count: number][]

function percentile(sorted: Histogram, percent: number): number | null {
  let left = (sorted.reduce((sum, [, count]) => sum + count, 0) * percent) / 100
  return sorted.find(([, count]) => (left -= count) <= 0)?.[0] ?? null
}

function refusalsIn(counters: Counter[]): Activity['refusals'] {
  const sums = new Map<string, number>()
  for (const { name, count } of counters) {
    if (name.startsWith('refused:')) sums.set(name, (sums.get(name) ?? 0) + count)
  }
  return [...sums]
    .sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1))
    .map(([name, count]) => {
      const [, code, agentId] = name.split(':')
      return { agent_id: agentId || null, code: code!, count }
    })
}
