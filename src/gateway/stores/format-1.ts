/** What the migrations of every store need to know of format 1. */
import { GRACE_MS } from '../../protocol/limits.js'
import { outgoing, type AboutAttempt } from '../runs/outgoing.js'
import type { AskedQuestion, RunState } from '../runs/run.js'
import type { OutboxMessage } from './store.js'

/**
 * Format 1 kept an open question in its attempt, with its schema, which is in the journal too. Gives
 * nothing if the state needs no change.
 */
export function withQuestionMoved(state: RunState): RunState | undefined {
  if (!state.sent || !('question' in state.sent)) return undefined
  const { question, ...sent } = state.sent
  const { question_id, seq, asked_at } = question as AskedQuestion
  return { ...state, sent, question: { question_id, seq, asked_at } }
}

/** Format 1 kept all that followed from the end of an attempt in one record. */
export type Debt = AboutAttempt & {
  cancel?: { reason?: string }
  children: boolean
  reply?: true
  until: number
}

export function messagesOfDebt({
  cancel,
  children,
  reply,
  until,
  ...about
}: Debt): OutboxMessage[] {
  const made = until - GRACE_MS
  const { id, user, created_at } = about
  return [
    ...(cancel ? [outgoing('cancel', { ...about, ...cancel }, made)] : []),
    ...(children ? [outgoing('cancel_children', about, made)] : []),
    ...(reply ? [outgoing('reply', { id, user, created_at }, made)] : []),
  ]
}
