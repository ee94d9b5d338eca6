/** The rules for a run's own question to a person, and for showing that of a run below it. */
import type { BuiltInEvents, Question } from '../../../protocol/messages.js'
import { shownQuestion, type AnswerSignal, type AskedQuestion } from '../run.js'
import type { Builder } from './builder.js'
import { recordPause } from './pauses.js'
import { addRecord } from './step-log.js'
import type { ChildNews } from './types.js'
import { sendWebhooks } from './webhooks.js'

type Reason = BuiltInEvents['paperclip_question_closed']['reason']

const CLOSED = {
  timeout: { code: 'timeout', message: 'Nobody answered the question in time.' },
  withdrawn: { code: 'cancelled', message: 'The question was withdrawn.' },
}

/** Makes room for a question that the agent asks, by closing the one that the run shows. */
export function closeShownQuestion(next: Builder): void {
  const shown = shownQuestion(next.run)
  if (!shown) return
  next.write('paperclip_question_closed', { question_id: shown.question_id, reason: 'withdrawn' })
  dropQuestions(next)
  next.update({ status: 'running' })
}

/** Follows the `input_required` event that has just been written. */
export function openQuestion(next: Builder, { question_id, scope, timeout_ms }: Question): void {
  const durable = next.sent.durable && (true as const)
  const question = {
    question_id,
    seq: next.run.last_seq,
    asked_at: next.now,
    scope,
    timeout_ms,
    durable,
  }
  if (!durable) next.state.asked = [...next.state.asked, question_id]
  next.update({ status: 'input_required', question })
  watchQuestion(next)
  sendWebhooks(next, 'input_required')
  if (!scope) tellEdge(next)
}

function tellEdge(next: Builder): void {
  const { id, created_at, user, reply } = next.header
  if (reply) next.send('reply', { id, created_at, user, edge: reply.edge, seq: next.run.last_seq })
}

export const expiryOf = ({ world }: Builder, { asked_at, timeout_ms }: AskedQuestion): number =>
  asked_at + (timeout_ms ?? world.settings.answer_timeout_ms)

/** Sets the time limit of the open question, if there is one. */
export function watchQuestion(next: Builder): void {
  const { question } = next.run
  if (question) next.do({ type: 'set_timer', timer: 'answer', at: expiryOf(next, question) })
}

/** Whether the open question has an answer that is stored, but not yet in the journal. */
export const hasAnswer = ({ run, state }: Builder): boolean =>
  run.question !== undefined && state.signals.answer?.seq === run.question.seq

/** A durable run's answer is a step too, stored in the same commit. */
export function recordAnswer(next: Builder, answer: AnswerSignal, value: unknown): void {
  const { question } = next.run
  if (question?.seq !== answer.seq) return
  const { question_id: name, user_id } = answer
  next.write('answered', { question_id: name, value, user_id })
  next.update({ answered: answer.seq })
  if (question.durable)
    addRecord(next, { kind: 'ask', name, status: 'completed', result: { value, user_id } })
  settle(next, name)
  sendAnswer(next, answer)
}

export function sendAnswer(next: Builder, { seq, question_id, user_id }: AnswerSignal): void {
  if (next.run.sent) next.send('answer', { ...next.aboutAttempt, seq, question_id, user_id })
}

/** Closes the open question with no answer. The agent is told, and the run goes on. */
export function closeQuestion(next: Builder, reason: Reason): void {
  const { question_id, seq, durable } = next.run.question!
  next.write('paperclip_question_closed', { question_id, reason })
  if (durable)
    addRecord(next, { kind: 'ask', name: question_id, status: 'failed', error: CLOSED[reason] })
  settle(next, question_id)
  if (next.run.sent)
    next.send('question_closed', { ...next.aboutAttempt, seq, question_id, reason })
}

function settle(next: Builder, question_id: string): void {
  dropQuestions(next)
  next.update({ status: 'running' })
  const { sent } = next.run
  if (sent?.phase === 'asking') next.updateSent({ phase: 'started' })
  if (sent?.durable) next.updateSent({ durable: { ...sent.durable, settled: question_id } })
  next.do({ type: 'read_clock' })
}

/** Forgets what the run shows, and writes nothing. A child's question that is still open will show again. */
export function dropQuestions(next: Builder): void {
  const { question, child_question } = next.run
  if (!question && !child_question) return
  if (question) recordPause(next, { from: question.asked_at })
  dropChildQuestion(next)
  next.update({ question: undefined })
  next.state.child_asked_read = 0
}

function dropChildQuestion(next: Builder): void {
  const { child_question, child_questions_ms = 0 } = next.run
  if (!child_question) return
  const shown_ms = next.now - (child_question.shown_at ?? next.now)
  next.update({ child_question: undefined, child_questions_ms: child_questions_ms + shown_ms })
}

/** Brings the question that shows for a child up to date. The run's own question comes first. */
export function showChildQuestion(next: Builder, { about, answer, asking }: ChildNews): void {
  const { question, child_question: shown } = next.run
  if (question || shown?.seq !== about) return
  if (shown && shown.child_id === asking?.child_id && shown.child_seq === asking.child_seq) return
  if (shown) {
    const { question_id } = shown
    if (answer) next.write('answered', { ...answer, question_id })
    else next.write('paperclip_question_closed', { question_id, reason: 'withdrawn' })
    dropChildQuestion(next)
    next.update({ status: 'running' })
  }
  if (!asking) return
  const { child_id, child_seq, payload } = asking
  next.write('input_required', payload)
  next.state.carried = payload
  const { question_id, scope } = payload
  const child_question = {
    question_id,
    seq: next.run.last_seq,
    child_id,
    child_seq,
    shown_at: next.now,
  }
  next.update({ status: 'input_required', child_question })
  sendWebhooks(next, 'input_required')
  if (!scope) tellEdge(next)
}

/** Readers take `retrying` and `started` for the end of a question, so one that outlives them is said again. */
export function restateQuestion(next: Builder, payload: Question | undefined): void {
  if (!payload || shownQuestion(next.run)?.question_id !== payload.question_id) return
  next.write('input_required', payload)
  next.update({ status: 'input_required' })
}
