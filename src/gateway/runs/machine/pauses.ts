/** What stops a run's own clock: an open question, a sleep, and the absence of a durable run's agent. */
import type { Pause, RunState } from '../run.js'
import type { Builder } from './builder.js'

type Span = [from: number, to: number]

const MAX_PAUSES = 64

const openPauses = ({ question, sleep, outage }: RunState): Pause[] =>
  [question && { from: question.asked_at }, sleep, outage].filter((pause) => pause !== undefined)

const spanOf = ({ from, until = Infinity }: Pause, now: number): Span => [
  from,
  Math.min(until, now),
]

export const isPaused = (run: RunState, now: number): boolean =>
  openPauses(run).some(({ until = Infinity }) => now < until)

/** A run's pauses up to `now`, the open ones included. */
export const pausesOf = (run: RunState, now: number): Span[] => [
  ...(run.pauses ?? []),
  ...openPauses(run).map((pause) => spanOf(pause, now)),
]

/** Records a pause that is over. */
export function recordPause(next: Builder, pause: Pause): void {
  const all = [...(next.run.pauses ?? []), spanOf(pause, next.now)]
  if (all.length <= MAX_PAUSES) return next.update({ pauses: all })
  // The two oldest become one of the same length.
  const [[from, to], [laterFrom, laterTo], ...rest] = all as [Span, Span, ...Span[]]
  next.update({ pauses: [[laterFrom - (to - from), laterTo], ...rest] })
}

export function endPause(next: Builder, kind: 'sleep' | 'outage'): void {
  const pause = next.run[kind]
  if (!pause) return
  recordPause(next, pause)
  next.update({ [kind]: undefined })
}

/** Stops the clock up to `until`, or else until the run wakes. */
export function beginSleep(next: Builder, until?: number): void {
  const earlier = next.run.sleep?.until ?? 0
  endPause(next, 'sleep')
  next.update({ sleep: { from: next.now, until: until && Math.max(until, earlier) } })
}

/** Stops the clock of a durable run whose agent is away, for as long as the agent is waited for. */
export function beginOutage(next: Builder): Required<Pause> {
  const limit = next.world.findAgent(next.header.agent_id)?.settings.retry.outage_ms ?? 0
  const outage = next.run.outage ?? { from: next.now, until: next.now + limit }
  next.update({ outage })
  return outage
}
