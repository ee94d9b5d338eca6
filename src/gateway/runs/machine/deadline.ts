/** The rules for a run's deadline, and for the time limit of its question. */
import type { RunState } from '../run.js'
import type { Builder } from './builder.js'
import { endAttempt } from './ending.js'
import { failed } from './outcome.js'
import { isPaused } from './pauses.js'
import { closeQuestion, expiryOf, hasAnswer, watchQuestion } from './questions.js'
import type { Clock } from './types.js'

/** While a clock is stopped with little time left, it is read no more often than this. */
const STOPPED_CLOCK_MS = 250

/** A run that has had no attempt has no question and no children, but may have waited to begin. */
export const mayHavePaused = ({ sent, attempt, steps, sleep, pauses }: RunState): boolean =>
  attempt > 1 || (sent ?? steps ?? sleep ?? pauses) !== undefined

/** Moves the deadline by the time that the clock stood still, and then either times out or waits for it. */
export function watchDeadline(next: Builder, clock?: Clock): void {
  if (clock && clock.due_at > next.run.due_at)
    next.update({ due_at: clock.due_at, clock_at: clock.read_at })
  const { due_at } = next.run
  if (clock?.stopped || (mayHavePaused(next.run) && isPaused(next.run, next.now))) {
    const at = Math.max(due_at, next.now + STOPPED_CLOCK_MS)
    next.do({ type: 'set_timer', timer: 'deadline', at })
  } else if (next.now < due_at) {
    next.do({ type: 'set_timer', timer: 'deadline', at: due_at })
  } else {
    const message = `The run did not end within its ${next.header.timeout_ms} ms.`
    endAttempt(next, failed('final', 'timeout', message))
  }
}

/** A question with a time limit of its own closes. Any other takes the run with it. */
export function expireQuestion(next: Builder): void {
  const { question } = next.run
  if (!question || hasAnswer(next)) return
  if (next.now < expiryOf(next, question)) return watchQuestion(next)
  if (question.timeout_ms) return closeQuestion(next, 'timeout')
  const limit = next.world.settings.answer_timeout_ms
  endAttempt(next, failed('final', 'timeout', `Nobody answered the question within ${limit} ms.`))
}
