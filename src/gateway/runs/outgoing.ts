/** The messages that a run's commits put in the outbox. Their shapes are part of the store's format. */
import { GRACE_MS } from '../../protocol/limits.js'
import type { OutboxMessage } from '../stores/store.js'
import type { RunHeader, RunKey } from './run.js'

/** How long each kind is tried. The others are tried for as long as an agent waits for us. */
const TRIED_MS: Partial<Record<keyof Bodies, number>> = {
  reply: 60 * 60_000,
  nudge_parent: 24 * 60 * 60_000,
  close_turn: 24 * 60 * 60_000,
}

/** Messages made from format 1 have no `created_at`. */
export type AboutRun = Pick<RunHeader, 'id' | 'user'> & { created_at?: number }

export type AboutAttempt = AboutRun & {
  action: string
  attempt: number
  agent_id: string
  /** The back end that has the attempt, which a reload may since have replaced. */
  backend?: string
}

export type AboutTurn = RunKey & { user: string; conversation_id: string; n: number }

export interface Bodies {
  /** Tells the agent to stop an attempt. */
  cancel: AboutAttempt & { reason?: string }
  /** Gives the agent the answer to the question at `seq`. */
  answer: AboutAttempt & { seq: number; question_id: string; user_id?: string }
  /** Tells the agent that the question at `seq` will have no answer. */
  question_closed: AboutAttempt & { seq: number; question_id: string; reason: string }
  /** Has a run's parent look at its children. `asked`: the run's question has changed. */
  nudge_parent: AboutRun & { seq: number; parent: NonNullable<RunHeader['parent']>; asked: boolean }
  /** Cancels the live child runs of an attempt that is over, and of those before it. */
  cancel_children: AboutAttempt
  /** Keeps an ended turn's reply in its conversation, and wakes the turn that waits for it. */
  close_turn: AboutTurn
  /** Cancels the live turns before this one. */
  interrupt_turns: AboutTurn
  /** Gives the edge that started the run its outcome, or else the question at `seq`. */
  reply: AboutRun & { edge?: string; seq?: number }
}

export function outgoing<Kind extends keyof Bodies>(
  kind: Kind,
  body: Bodies[Kind],
  now: number,
): OutboxMessage {
  const { id, created_at, attempt, seq } = body as Partial<Bodies['answer']>
  const key = [kind, id, created_at, attempt, seq].join(':')
  return { key, kind, body, until: now + (TRIED_MS[kind] ?? GRACE_MS) }
}
