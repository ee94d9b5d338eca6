/** The open questions that a caller may answer, a page at a time. */
import type { OpenQuestion, QuestionPage } from '../../../protocol/messages.js'
import { PATIENCE_MS, type ByteBudget } from '../../budget/budget.js'
import { sizeOf } from '../../budget/size.js'
import type { QuestionFilter, RunStore } from '../../stores/store.js'
import { mayAnswer, type Caller } from '../caller.js'
import type { Run } from '../run.js'
import { readQuestion } from '../views.js'
import { LIST_BYTES, pageBytes, readForReply } from './large-reads.js'

/** The index also holds a supervisor's own questions, and a page passes over only so many of them. */
const MOST_READINGS = 20

export type PageQuery = Pick<QuestionFilter, 'limit' | 'cursor'>

export interface Source {
  runs: RunStore
  budget: ByteBudget
}

export async function listQuestions(
  source: Source,
  caller: Caller,
  { limit, cursor }: PageQuery,
): Promise<QuestionPage> {
  const audience = caller.admin ? undefined : { user: caller.user, scopes: caller.scopes }
  const questions: OpenQuestion[] = []
  let room = LIST_BYTES
  for (let reading = 1; ; reading++) {
    const page = await source.runs.asking({ audience, limit: limit - questions.length, cursor })
    const found = await readQuestions(source, caller, page.runs, room)
    if (found.runs < page.runs.length) {
      // Only the store can make a cursor, so it is asked again for as many as fit.
      limit = questions.length + found.runs
      continue
    }
    questions.push(...found.questions)
    room -= found.bytes
    const isFull = questions.length >= limit || room <= 0 || reading >= MOST_READINGS
    if (isFull || page.next_cursor === null) return { questions, next_cursor: page.next_cursor }
    cursor = page.next_cursor
  }
}

/** Stops after the question that passes `room` bytes, and counts the runs that it has dealt with. */
function readQuestions(source: Source, caller: Caller, asking: readonly Run[], room: number) {
  const { runs, budget } = source
  const read = async () => {
    const found = { questions: [] as OpenQuestion[], runs: 0, bytes: 0 }
    for (const run of asking) {
      if (found.bytes >= room) break
      found.runs++
      const allowed = mayAnswer(caller, run.header, run.state.question!.scope)
      const question = allowed && (await questionOf(runs, run))
      if (!question) continue
      found.questions.push(question)
      found.bytes += sizeOf(question)
    }
    return found
  }
  const bytes = asking.reduce((sum, run) => sum + pageBytes(budget, run), 0)
  return readForReply(budget, Math.min(bytes, room + budget.largestMessage), read, PATIENCE_MS)
}

/** Names its fields, since a supervisor may learn nothing else of the run. */
async function questionOf(runs: RunStore, run: Run): Promise<OpenQuestion | undefined> {
  const { question_id, seq, asked_at, scope, timeout_ms } = run.state.question!
  const said = await readQuestion(runs, run.header, seq)
  return (
    said && {
      paperclip_id: run.header.id,
      question_id,
      question: said.question,
      schema: said.schema,
      scope,
      timeout_ms,
      asked_at: new Date(asked_at).toISOString(),
    }
  )
}
