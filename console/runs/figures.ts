import type { RunSnapshot } from 'paperclip-protocol'

const BARS = 40
const MIN_SPAN_MS = 60_000

export interface Figures {
  runs: number
  failed: number
  /** Of the runs that completed. */
  median_ms?: number
  p95_ms?: number
}

function figuresOf(runs: RunSnapshot[]): Figures {
  const times = runs
    .filter(({ status }) => status === 'completed')
    .map(({ created_at, ended_at }) => Date.parse(ended_at!) - Date.parse(created_at))
    .sort((a, b) => a - b)
  const rank = (share: number) => times[Math.ceil(times.length * share) - 1]
  const failed = runs.filter(({ status }) => status === 'failed').length
  return { runs: runs.length, failed, median_ms: rank(0.5), p95_ms: rank(0.95) }
}

/**
 * Spreads runs over the time from the oldest to the newest. If they are all there `are`, that time
 * is at least a minute; otherwise it cannot be stretched, since earlier runs would be missing.
 */
export function measure(runs: RunSnapshot[], are: 'all' | 'latest') {
  const starts = runs.map(({ created_at }) => Date.parse(created_at))
  const to = Math.max(...starts)
  const span = Math.max(to - Math.min(...starts), are === 'all' ? MIN_SPAN_MS : 1)
  const from = to - span
  const barOf = (time: number) => Math.min(BARS - 1, Math.floor(((time - from) / span) * BARS))
  const bars = Array.from({ length: BARS }, (_, bar) =>
    figuresOf(runs.filter((_run, at) => barOf(starts[at]!) === bar)),
  )
  return { from, to, bars, per_minute: (runs.length / span) * 60_000, ...figuresOf(runs) }
}
