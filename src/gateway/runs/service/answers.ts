/** Who may answer a question, and how an answer gets into the journal. */
import { refusal, type PaperclipError } from '../../../protocol/failures.js'
import { closesQuestion } from '../../../protocol/fold.js'
import { canonicalJson, clip, describeDetails } from '../../../protocol/json.js'
import type { AnswerPayload } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'
import { nameForFamily, type FileStores } from '../../files/holders.js'
import { checkReferences, idsOf, referencesIn, refuseGone } from '../../files/references.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { RunStore, Store } from '../../stores/store.js'
import { mayAnswer, type Caller } from '../caller.js'
import { askerOf } from '../child-questions.js'
import { findRun, parentOf } from '../family.js'
import { isSameRun, type Entry, type Run } from '../run.js'
import { readQuestion } from '../views.js'
import { waitFor } from './waiting.js'

interface Parts {
  store: FileStores & Pick<Store, 'healthy'>
  scheduler: Pick<Scheduler, 'nudge'>
}

/** A question, under the id that the run which asked gave it. */
export interface Target {
  asker: Run
  question_id: string
  /** Known for the open question, and for the one last answered. */
  scope?: string
}

function notOpen(questionId: string): PaperclipError {
  const message = `Question "${clip(questionId)}" is not open. Read the run to see where it stands.`
  return refusal('conflict', message)
}

/** The question that an answer sent to `run` is for, which may be that of a run below it. */
export async function targetOf(runs: RunStore, run: Run, shownId: string): Promise<Target> {
  const named = run.state.question?.question_id === shownId ? undefined : askerOf(shownId)
  const below = named && (await runs.get(named.id))
  const [asker, question_id] =
    below && (await isBelow(runs, below, run)) ? [below, named.question_id] : [run, shownId]
  const known = [asker.state.question, asker.signals.answer]
  return { asker, question_id, scope: known.find((one) => one?.question_id === question_id)?.scope }
}

async function isBelow(runs: RunStore, run: Run, top: Run): Promise<boolean> {
  const parent = await parentOf(runs, run.header)
  return (
    parent !== undefined && (isSameRun(parent.header, top.header) || isBelow(runs, parent, top))
  )
}

/** Throws unless the caller, who may see `run`, may answer. */
export function checkAnswerer(caller: Caller, run: Run, { scope }: Target): void {
  if (mayAnswer(caller, run.header, scope)) return
  const message =
    scope === undefined
      ? `Only its owner or an admin may cancel, answer or delete ${run.header.id}.`
      : `This question is for a user with the scope "${scope}", other than the run's own user.`
  throw refusal('forbidden', message)
}

const closes =
  (seq: number, durable: boolean) =>
  (entry: Entry): boolean =>
    entry.seq > seq && closesQuestion(entry) && !(durable && entry.event === 'retrying')

/**
 * Resolves once the answer is in the journal of the run that asked, and in that of `run`. The first
 * valid answer wins. Sending that same answer again changes nothing and is no error.
 */
export async function answerQuestion(
  { store, scheduler }: Parts,
  caller: Caller,
  run: Run,
  target: Target,
  answer: AnswerPayload,
): Promise<void> {
  const { asker } = target
  const seq =
    (await leave(store, caller, target, answer.value)) ??
    (await findSame(store.runs, target, answer.value))
  const durable = asker.state.question?.durable === true
  // Such a run may have no holder to hear of the answer.
  if (durable) await scheduler.nudge(asker.header)
  await waitFor(store, asker.header, {
    event: closes(seq, durable),
    passed: ({ state }) => state.question?.seq !== seq,
  })
  // The question may have closed between the answer's being left and its holder's seeing it.
  const answered = (await findRun(store.runs, asker.header))?.state.answered ?? 0
  if (answered < seq) throw notOpen(answer.question_id)

  const shown = run.state.child_question
  if (shown?.question_id !== answer.question_id) return
  await waitFor(store, run.header, {
    event: closes(shown.seq, false),
    passed: ({ state }) => state.child_question?.seq !== shown.seq,
  })
}

/** Leaves the answer for the run's holder, if it is the first to an open question. Gives its `seq`. */
async function leave(
  store: FileStores,
  caller: Caller,
  { asker: { header, state }, question_id, scope }: Target,
  value: unknown,
): Promise<number | undefined> {
  const open = state.question
  if (open?.question_id !== question_id) return undefined
  const { runs } = store
  const schema = (await readQuestion(runs, header, open.seq))?.schema
  const details = compileSchema(schema)(value)
  if (details) {
    const message = `The answer does not fit the question: ${describeDetails('value', details)}.`
    throw refusal('invalid_payload', message, { details })
  }
  const found = referencesIn(value, schema)
  await checkReferences(store, caller, found, 'value')
  refuseGone(await nameForFamily(store, header, idsOf(found)), found, 'value')
  const signal = { seq: open.seq, attempt: state.attempt, question_id, user_id: caller.user, scope }
  return (await runs.answer(header, signal, value)) ? open.seq : undefined
}

/** The `seq` of the question, if it has this very answer already. */
async function findSame(
  runs: RunStore,
  { asker: { header, state }, question_id, scope }: Target,
  value: unknown,
): Promise<number> {
  const stands = (await findRun(runs, header))?.signals.answer
  // Only a durable run's questions keep their ids from one attempt to the next.
  const isTo =
    stands?.question_id === question_id &&
    stands.scope === scope &&
    (stands.attempt === state.attempt || state.steps?.begun)
  const stored = isTo && (await runs.answerValue(header, stands.seq))
  if (!stored) throw notOpen(question_id)
  if (canonicalJson(stored.value) === canonicalJson(value)) return stands.seq
  throw refusal('conflict', `Question "${clip(question_id)}" already has a different answer.`)
}
