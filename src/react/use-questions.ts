import { useMemo } from 'react'
import {
  LOADING,
  questionList,
  type QuestionActions,
  type QuestionsState,
} from '../client/question-list.js'
import { useScope } from './provider.js'
import { useConnected, type Connected } from './use-connected.js'
import { useStore } from './use-store.js'

export type QuestionsHook = QuestionsState & QuestionActions & Connected

/** The open questions that this user may answer, whichever run asks them, kept live. */
export function useQuestions({ limit = 50 }: { limit?: number } = {}): QuestionsHook {
  const scope = useScope()
  const list = useMemo(() => questionList(scope.client, limit), [scope, limit])
  return { ...useStore(list, LOADING), ...list.actions, ...useConnected() }
}
