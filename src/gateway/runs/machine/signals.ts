/** The rules for what others leave in the store for a run's holder: an answer, and news of its children. */
import { shownQuestion, hasEnded, type RunState } from '../run.js'
import type { Builder } from './builder.js'
import { mayHavePaused } from './deadline.js'
import { hasAnswer, sendAnswer } from './questions.js'

/** Reads all that a run with no connection must know before anything is decided. Gives false if that is nothing. */
export function beginCheck(next: Builder): boolean {
  const { header, run, state } = next
  const { nudges = 0, child_asked = 0 } = state.signals
  const clock = mayHavePaused(run)
  if (!clock && !header.parent && nudges === 0) return false
  // Any other question ends with its attempt, so its answer waits until that is taken over.
  const answer = run.question?.durable && hasAnswer(next) ? state.signals.answer : undefined
  Object.assign(state, { stage: 'checking', child_asked_read: child_asked, reading_child: false })
  next.do({ type: 'check', clock, nudges, answer, child_question: child_asked > 0 })
  return true
}

/** Follows every input, since a signal may have had to wait for the stage in which it can be seen to. */
export function attendToSignals(next: Builder): void {
  const { run, state } = next
  const { answer, child_asked = 0 } = state.signals
  if ((!answer && !child_asked) || !canAttend(next)) return

  if (answer && answer.seq > state.answer_read) {
    state.answer_read = answer.seq
    if (hasAnswer(next)) next.do({ type: 'read_answer', answer })
    // An earlier holder has recorded it. An agent that got it then ignores the repeat.
    else if (answer.attempt === run.attempt && answer.seq === run.answered) sendAnswer(next, answer)
  }
  if (child_asked > state.child_asked_read && !state.reading_child && !run.question) {
    Object.assign(state, { child_asked_read: child_asked, reading_child: true })
    next.do({ type: 'read_child_question' })
  }
}

/** Not while a request is on its way, since what is sent after it could overtake it. */
function canAttend({ state, run: { sent } }: Builder): boolean {
  if (state.stage === 'preparing') return !sent
  if (state.stage !== 'connected' && state.stage !== 'disconnected') return false
  return sent!.phase !== 'sent' || state.reattach_until !== undefined
}

/** A parent hears of each change in its child's question. One that may be parked also hears of its ending. */
export function nudgeParent(next: Builder, before: RunState): void {
  const { id, created_at, user, parent } = next.header
  const asked = shownQuestion(before)?.seq !== shownQuestion(next.run)?.seq
  if (!asked && !(parent!.durable && hasEnded({ state: next.run }))) return
  next.send('nudge_parent', {
    id,
    created_at,
    user,
    seq: next.run.last_seq,
    parent: parent!,
    asked,
  })
}
