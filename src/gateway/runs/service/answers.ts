import { refusal, type PaperclipError } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { canonicalJson, clip, describeDetails } from '../../../protocol/json.js'
import type { AnswerPayload } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'
import type { RunStore, Store } from '../../stores/store.js'
import { findRun } from '../family.js'
import type { Run } from '../run.js'
import { readQuestion } from '../views.js'
import { waitFor } from './waiting.js'

function notOpen(questionId: string): PaperclipError {
  const message = `Question "${clip(questionId)}" is not open. Read the run to see where it stands.`
  return refusal('conflict', message)
}

/**
 * Resolves once the answer is in the journal. The first valid answer wins. Sending that same answer
 * again changes nothing and is no error.
 */
export async function answerQuestion(
  store: Pick<Store, 'runs' | 'healthy'>,
  run: Run,
  answer: AnswerPayload,
): Promise<void> {
  const seq = (await leave(store.runs, run, answer)) ?? (await findSame(store.runs, run, answer))
  await waitFor(store, run.header, {
    event: (entry) =>
      entry.seq > seq && (['answered', 'retrying'].includes(entry.event) || isEnding(entry.event)),
    passed: ({ state }) => state.sent?.question?.seq !== seq,
  })
  // The attempt may have ended between the answer's being left and its holder's seeing it.
  const answered = (await findRun(store.runs, run.header))?.state.answered ?? 0
  if (answered < seq) throw notOpen(answer.question_id)
}

/** Leaves the answer for the run's holder, if it is the first to an open question. Gives its `seq`. */
async function leave(
  runs: RunStore,
  { header, state }: Run,
  { question_id, value }: AnswerPayload,
): Promise<number | undefined> {
  const open = state.sent?.question
  if (open?.question_id !== question_id) return undefined
  const details = compileSchema((await readQuestion(runs, header, open.seq))?.schema)(value)
  if (details) {
    const message = `The answer does not fit the question: ${describeDetails('value', details)}.`
    throw refusal('invalid_payload', message, { details })
  }
  const signal = { seq: open.seq, attempt: state.attempt, question_id }
  return (await runs.answer(header, signal, value)) ? open.seq : undefined
}

/** The `seq` of the question, if it has this very answer already. */
async function findSame(
  runs: RunStore,
  { header, state }: Run,
  { question_id, value }: AnswerPayload,
): Promise<number> {
  const stands = (await findRun(runs, header))?.signals.answer
  const isTo = stands?.question_id === question_id && stands.attempt === state.attempt
  const stored = isTo && (await runs.answerValue(header, stands.seq))
  if (!stored) throw notOpen(question_id)
  if (canonicalJson(stored.value) === canonicalJson(value)) return stands.seq
  throw refusal('conflict', `Question "${clip(question_id)}" already has a different answer.`)
}
