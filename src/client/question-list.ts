import type { OpenQuestion } from '../protocol/messages.js'
import type { Client } from './client.js'
import { ignore, quiet } from './quiet.js'

/** The most that a gateway puts on one page. */
const MOST_SHOWN = 1000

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
  let state = LOADING
  let limit = step
  let changed: (() => void) | undefined
  let stop = ignore

  function show(next: QuestionsState): void {
    state = next
    changed?.()
  }

  function watch(): void {
    stop()
    stop = client.watchQuestions(
      { limit: Math.min(limit, MOST_SHOWN) },
      ({ questions, next_cursor }) => show({ questions, loading: false, more: !!next_cursor }),
      ({ message }) => show({ ...state, loading: false, error: message }),
    )
  }

  const actions: QuestionActions = {
    answer: ({ paperclip_id, question_id }, value) =>
      quiet(client.answer(paperclip_id, question_id, value).then(ignore)),
    loadMore() {
      limit += step
      if (changed) watch()
    },
  }

  return {
    actions,
    subscribe(listener: () => void): () => void {
      changed = listener
      watch()
      return () => {
        changed = undefined
        stop()
      }
    },
    get state() {
      return state
    },
  }
}
