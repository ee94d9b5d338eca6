import { refusal, type PaperclipError } from '../../protocol/failures.js'
import { canonicalJson, clip, describeDetails } from '../../protocol/json.js'
import type { AnswerPayload, Question } from '../../protocol/messages.js'
import { compileSchema } from '../../protocol/validator.js'
import type { Run } from './run.js'
import type { Store } from '../stores/wide-store.js'

export function notOpen(questionId: string): PaperclipError {
  const message = `Question "${clip(questionId)}" is not open. Read the run to see where it stands.`
  return refusal('conflict', message)
}

/**
 * Stores an answer for the run's holder, and gives the `seq` of its question. The first valid
 * answer wins. Sending that same answer again changes nothing and is no error.
 */
export async function leaveAnswer(
  store: Store,
  { header, state, signals }: Run,
  { question_id, value }: AnswerPayload,
): Promise<number> {
  const open = state.sent?.question
  let stands = signals.answer?.attempt === state.attempt ? signals.answer : undefined
  if (open?.question_id === question_id) {
    const details = compileSchema(open.schema)(value)
    if (details) {
      const message = `The answer does not fit the question: ${describeDetails('value', details)}.`
      throw refusal('invalid_payload', message, { details })
    }
    const { attempt } = state
    stands = await store.answer(header, { seq: open.seq, attempt, question_id, value })
  }

  if (stands?.question_id !== question_id) throw notOpen(question_id)
  if (canonicalJson(stands.value) !== canonicalJson(value)) {
    throw refusal('conflict', `Question "${clip(question_id)}" already has a different answer.`)
  }
  return stands.seq
}

/** The ids of the questions that the run's present attempt has asked. */
export async function questionsAsked(
  store: Store,
  { header, state }: Pick<Run, 'header' | 'state'>,
): Promise<Set<string>> {
  const ids = new Set<string>()
  const last = state.sent?.question?.seq ?? state.answered ?? 0
  for (let after = 0; after < last;) {
    const page = await store.read(header, after)
    for (const { event, json } of page) {
      if (event !== 'input_required') continue
      const { attempt, payload } = JSON.parse(json) as { attempt: number; payload: Question }
      if (attempt === state.attempt) ids.add(payload.question_id)
    }
    after = page.at(-1)?.seq ?? last
  }
  return ids
}
