import type { OpenQuestion } from '../protocol/messages.js'
import type { Client } from './client.js'
import { liveList } from './live-list.js'
import { ignore, quiet } from './quiet.js'

export interface QuestionsState {
  /** Oldest first. As they are answered, later ones move up. */
  readonly questions: readonly OpenQuestion[]
  /** The first list has not come yet. */
  readonly loading: boolean
  /** Whether more are open than the list shows. */
  readonly more: boolean
  /** Why the list is no longer live, if it is not. */
  readonly error?: string
}

export interface QuestionActions {
  /** Rejects as `client.answer` does. Nobody has to await it. */
  readonly answer: (question: OpenQuestion, value: unknown) => Promise<void>
  /** Makes the list longer by `limit`, up to 1,000. */
  readonly loadMore: () => void
}

export const LOADING: QuestionsState = { questions: [], loading: true, more: false }

/** The oldest questions that the caller may answer, kept live while someone is subscribed. */
export function questionList(client: Client, step: number) {
  const answer: QuestionActions['answer'] = ({ paperclip_id, question_id }, value) =>
    quiet(client.answer(paperclip_id, question_id, value).then(ignore))
  return liveList(LOADING, step, { answer }, (limit, show, report) =>
    client.watchQuestions(
      { limit },
      ({ questions, next_cursor }) => show({ questions, loading: false, more: !!next_cursor }),
      report,
    ),
  )
}
