/** What is written when an attempt is over, and when the run is. */
import type { Ending } from '../../../protocol/flow.js'
import type { Failure } from '../../../protocol/messages.js'
import type { Builder } from './builder.js'
import { endPause } from './pauses.js'
import { dropQuestions } from './questions.js'
import { emptyLog, hasBegun } from './step-log.js'
import { sendWebhooks } from './webhooks.js'

/** A durable run may fail many attempts on its way. Past this many, only its last leaves a note. */
const MAX_NOTES = 32

/** The agent is told to stop if it may still be working. A durable run keeps all else. */
export function dropAttempt(next: Builder, reason?: string): void {
  if (next.run.sent && next.state.working) next.send('cancel', { ...next.aboutAttempt, reason })
  endPause(next, 'sleep')
  next.update({ sent: undefined })
  next.state.stage = 'done'
}

function noteAttempt(next: Builder, traceback_id: string | undefined): void {
  const { agent_id, attempt, sent, steps, past = [] } = next.run
  const note = {
    attempt: steps && attempt,
    agent_id,
    handshake_ms: sent?.handshake_ms,
    traceback_id,
  }
  next.update({ past: [...past, note] })
}

/** The run is done with this agent, or with this attempt if it is not durable: its children and its question go too. */
export function closeAttempt(next: Builder, reason?: string, traceback_id?: string): void {
  const about = next.aboutAttempt
  const mayHaveChildren = next.run.sent !== undefined || hasBegun(next.run)
  noteAttempt(next, traceback_id)
  dropAttempt(next, reason)
  if (mayHaveChildren && next.world.agent?.settings.may_call.length !== 0)
    next.send('cancel_children', about)
  dropQuestions(next)
  endPause(next, 'outage')
  if (next.run.parked) next.update({ parked: undefined })
}

/** The next attempt starts from nothing, at this agent or another. */
export function nextAttempt(
  next: Builder,
  failure: Failure,
  agent_id: string,
  delay_ms: number,
  fallbacks_used: number,
): void {
  closeAttempt(next, failure.code, failure.traceback_id)
  const isBackup = fallbacks_used > next.run.fallbacks_used
  announceRetry(next, failure, agent_id, delay_ms)
  next.update({ fallbacks_used })
  if (isBackup && next.run.steps) next.update({ steps: emptyLog(next.run) })
}

/** The next attempt has this one's steps, children and question. */
export function nextDurableAttempt(next: Builder, failure: Failure, delay_ms: number): void {
  if ((next.run.past?.length ?? 0) < MAX_NOTES) noteAttempt(next, failure.traceback_id)
  dropAttempt(next, failure.code)
  announceRetry(next, failure, next.run.agent_id, delay_ms)
}

/** `retrying` tells readers to discard the text so far. */
function announceRetry(next: Builder, failure: Failure, agent_id: string, delay_ms: number): void {
  const attempt = next.run.attempt + 1
  next.do({ type: 'retried', agent_id: next.run.agent_id })
  next.write('retrying', { attempt, agent_id, delay_ms, failure })
  next.update({ status: 'queued', attempt, agent_id, not_before: next.now + delay_ms })
}

export function endRun(next: Builder, status: Ending, payload: object): void {
  const { id, created_at, user, reply, turn } = next.header
  next.write(status, payload)
  next.update({ status, ended_at: next.now })
  if (reply) next.send('reply', { id, created_at, user, edge: reply.edge })
  if (turn) next.send('close_turn', next.aboutTurn)
  sendWebhooks(next, status)
}
