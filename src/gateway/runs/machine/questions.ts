/** The rules for a question to a person, which stops the run's clock while it is open. */
import type { Question } from '../../../protocol/messages.js'
import type { RunState } from '../run.js'
import type { Step } from './step.js'

type Span = [from: number, to: number]

const MAX_PAUSES = 64

/** Follows the `input_required` event that has just been written. */
export function openQuestion(step: Step, { question_id }: Question): void {
  const { id, created_at, user, reply } = step.header
  const seq = step.run.last_seq
  step.state.asked = [...step.state.asked, question_id]
  step.update({ status: 'input_required' })
  step.updateSent({ question: { question_id, seq, asked_at: step.now } })
  watchQuestion(step)
  if (reply) step.send('reply', { id, created_at, user, edge: reply.edge, seq })
}

/** Sets the time limit of the open question, if there is one. */
export function watchQuestion(step: Step): void {
  const question = step.run.sent?.question
  if (!question) return
  const at = question.asked_at + step.world.settings.answer_timeout_ms
  step.do({ type: 'set_timer', timer: 'answer', at })
}

/** A run's pauses up to `now`, that of an open question included. */
export function pausesOf({ pauses, sent }: RunState, now: number): Span[] | undefined {
  if (!sent?.question) return pauses
  const all: Span[] = [...(pauses ?? []), [sent.question.asked_at, now]]
  if (all.length <= MAX_PAUSES) return all
  // The two oldest become one of the same length.
  const [[from, to], [nextFrom, nextTo], ...rest] = all as [Span, Span, ...Span[]]
  return [[nextFrom - (to - from), nextTo], ...rest]
}
