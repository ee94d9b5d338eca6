import { refusal } from '../../protocol/failures.js'
import { canonicalJson, clip, describeDetails } from '../../protocol/json.js'
import type { AnswerPayload } from '../../protocol/messages.js'
import { compileSchema } from '../../protocol/validator.js'
import type { Run } from './run.js'
import type { Store } from './store.js'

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
    stands = await store.answer(header.id, { seq: open.seq, attempt, question_id, value })
  }

  const question = `Question "${clip(question_id)}"`
  if (stands?.question_id !== question_id) {
    throw refusal('conflict', `${question} is not open. Read the run to see where it stands.`)
  }
  if (canonicalJson(stands.value) !== canonicalJson(value)) {
    throw refusal('conflict', `${question} already has a different answer.`)
  }
  return stands.seq
}
