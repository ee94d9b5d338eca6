/** What a failed attempt means for a durable run, which keeps its steps, its text and its question. */
import type { Builder } from './builder.js'
import { dropAttempt, nextDurableAttempt } from './closing.js'
import type { Failed } from './outcome.js'
import { beginOutage } from './pauses.js'
import { restateQuestion } from './questions.js'
import { addRecord, hasBegun, updateLog } from './step-log.js'
import type { Input, Setback } from './types.js'

const SHORTEST_OUTAGE_DELAY_MS = 100
const LONGEST_OUTAGE_DELAY_MS = 15_000

/** Parks the run until its agent may be back, and tells readers nothing. Gives false once it has waited too long. */
export function waitForAgent(next: Builder, { failure, retry_after_ms = 0 }: Failed): boolean {
  const { from, until } = beginOutage(next)
  if (next.now >= until) return false
  const backoff =
    Math.min((next.now - from) / 8, LONGEST_OUTAGE_DELAY_MS) + SHORTEST_OUTAGE_DELAY_MS
  const delay = Math.max(backoff * (1 + next.world.random() / 4), retry_after_ms)
  const retry_at = Math.min(next.now + Math.floor(delay), until)
  // An agent refuses a number that it may have had already, and one that it could not resume.
  const { sent } = next.run
  const spent = sent !== undefined && (next.state.working || sent.reattached > 0)
  dropAttempt(next, failure.code)
  next.update({
    parked: { look_at: retry_at, retry_at },
    attempt: next.run.attempt + (spent ? 1 : 0),
  })
  next.do({ type: 'release' })
  return true
}

/** Gives how many attempts in a row have now failed with no new step. A step that will run again is not new. */
export function countFailure(next: Builder, { how, step }: Failed): number {
  const ended = (next.run.sent?.durable?.ended ?? 0) - (step ? 1 : 0)
  const failures = ended > 0 ? 0 : next.run.steps!.failures + 1
  updateLog(next, { failures })
  if (how === 'interrupted' && hasBegun(next.run)) beginOutage(next)
  return failures
}

/** The text is read first, so that `retrying` and what restates it are one commit. */
export function retryDurably(next: Builder, setback: Setback, delayMs: number): void {
  Object.assign(next.state, {
    stage: 'choosing_next',
    setback: { ...setback, restating_ms: delayMs },
  })
  next.do({
    type: 'read_text',
    without: setback.step?.kind === 'step' ? setback.step.name : undefined,
  })
}

export function restateAndRetry(
  next: Builder,
  { events, question }: Input & { type: 'text_read' },
): void {
  const { failure, step, restating_ms } = next.state.setback!
  if (step) {
    addRecord(next, { kind: step.kind, name: step.name, status: 'forgotten' })
    updateLog(next, { count: next.run.steps!.count - 1 })
  }
  nextDurableAttempt(next, failure, restating_ms!)
  const from = next.run.last_seq
  for (const restated of events) next.write(restated.event, restated.payload, restated.step)
  const to = next.run.last_seq
  updateLog(next, { text: { from, to, restated_to: to } })
  restateQuestion(next, question)
  next.do({ type: 'release' })
}
