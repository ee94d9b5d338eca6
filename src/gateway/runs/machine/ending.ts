/** The rules for what follows an attempt: the run's ending, a retry, or a fallback. */
import type { Ending } from '../../../protocol/flow.js'
import type { Failure, JsonObject, ResultPayload } from '../../../protocol/messages.js'
import { CACHE, isIdempotent } from '../../agents/settings.js'
import { redactScopeTokens } from '../scope-tokens.js'
import { cancelTracebackId } from '../traceback.js'
import type { Completed, Failed, Outcome } from './outcome.js'
import { pausesOf } from './questions.js'
import { afterFailure } from './retry-policy.js'
import type { Step } from './step.js'
import type { AgentFacts, Clock, Setback } from './types.js'

export function endAttempt(step: Step, outcome: Outcome): void {
  step.do({ type: 'stop', code: 'failure' in outcome ? outcome.failure.code : undefined })
  if (outcome.how === 'completed') return complete(step, outcome)
  if (outcome.how !== 'cancelled') return onFailure(step, outcome)
  closeAttempt(step, outcome.reason, cancelTracebackId(step.header.id, step.now))
  endRun(step, 'cancelled', { reason: outcome.reason })
}

function complete(step: Step, { data, status, metadata: theirs = {}, raw }: Completed): void {
  const { pinned, cache_key } = step.state.terms
  const { served_by, debug_info, ...kept } = theirs
  const onBackup = step.run.fallbacks_used > 0
  const metadata = {
    ...kept,
    agent_version: step.sent.agent_version ?? pinned?.contract.json.version ?? kept.agent_version,
    ...runMetadata(step, onBackup ? step.run.agent_id : undefined),
    ...debugInfo(step, raw),
  }
  closeAttempt(step)
  endRun(step, 'completed', { data, status, metadata })
  if (cache_key && !onBackup) step.update({ cache_key })
}

// Failures

/** A retry comes first, then the fallbacks in their order. With neither, the run fails. */
function onFailure(step: Step, outcome: Failed): void {
  const { agent_id, attempt, fallbacks_used, due_at } = step.run
  const failure = { ...outcome.failure, traceback_id: step.world.newTracebackId(step.now) }
  const setback: Setback = { failure, raw: outcome.raw }
  step.do({ type: 'log_failure', failure, raw: outcome.raw, agent_id, attempt })

  // The settings of the agent that the caller asked for hold for the whole run.
  const first = step.world.findAgent(step.header.agent_id)
  if (!first) return fail(step, setback)
  const next = afterFailure(outcome, {
    attempt,
    idempotent: mayRepeat(step, first),
    onBackup: fallbacks_used > 0,
    retry: first.settings.retry,
    jitter: step.world.random(),
  })
  if (next.step === 'end') return fail(step, setback)
  if (next.step === 'retry' && step.now + next.delay_ms < due_at)
    return tryAgain(step, failure, first.id, next.delay_ms, 0)

  step.state.stage = 'choosing_next'
  if (next.step === 'fallback') return readFallbacks(step, setback)
  // The retry seems too late, but questions may have moved the deadline since it was last read.
  const retry = { delay_ms: next.delay_ms, asked_ms: outcome.retry_after_ms }
  step.state.setback = { ...setback, doubtful_retry: retry }
  step.do({ type: 'read_clock' })
}

/** A retry that would come after the deadline gives way to the fallbacks. */
export function reconsiderRetry(step: Step, { due_at }: Clock): void {
  const { doubtful_retry, ...setback } = step.state.setback!
  if (!doubtful_retry) return
  const { delay_ms, asked_ms = -Infinity } = doubtful_retry
  if (step.now + delay_ms < due_at)
    return tryAgain(step, setback.failure, step.header.agent_id, delay_ms, 0)
  // An agent that has asked for more time than the run has left is not waited for at all.
  if (step.now + asked_ms < due_at) setback.late_retry_ms = delay_ms
  readFallbacks(step, setback)
}

function readFallbacks(step: Step, setback: Setback): void {
  const all = step.world.findAgent(step.header.agent_id)?.settings.fallback ?? []
  const names = all.slice(step.run.fallbacks_used)
  step.state.setback = setback
  if (names.length === 0) chooseFallback(step, [], undefined)
  else step.do({ type: 'read_fallbacks', names })
}

function mayRepeat({ header, run, world }: Step, first: AgentFacts): boolean {
  // On a backup, the first agent's contract still speaks for the action, if it is known.
  const firstSpeaks =
    run.fallbacks_used > 0 && (first.current || first.settings.idempotent !== undefined)
  if (!firstSpeaks && run.sent) return run.sent.idempotent
  const agent = firstSpeaks ? first : world.agent
  return agent !== undefined && isIdempotent(agent.settings, agent.current?.contract, header.action)
}

export function chooseFallback(
  step: Step,
  willing: readonly string[],
  cached: ResultPayload | undefined,
): void {
  const setback = step.state.setback!
  const { failure, late_retry_ms } = setback
  const { agent_id, scopes } = step.header
  const fallbacks = step.world.findAgent(agent_id)?.settings.fallback ?? []
  for (let used = step.run.fallbacks_used + 1; used <= fallbacks.length; used++) {
    const name = fallbacks[used - 1]!
    if (name === CACHE && cached) return serveCached(step, failure, cached, used)
    const scope = step.world.findAgent(name)?.settings.requires_scope
    const allowed = scope === undefined || scopes.includes(scope)
    if (willing.includes(name) && allowed) return tryAgain(step, failure, name, 0, used)
  }
  if (late_retry_ms === undefined) fail(step, setback)
  else tryAgain(step, failure, agent_id, late_retry_ms, 0)
}

/** The run goes back in the queue, and its next attempt has a new lease, on any gateway. */
function tryAgain(
  step: Step,
  failure: Failure,
  agentId: string,
  delayMs: number,
  used: number,
): void {
  nextAttempt(step, failure, agentId, delayMs, used)
  step.do({ type: 'release' })
}

function serveCached(step: Step, failure: Failure, hit: ResultPayload, used: number): void {
  const { debug_info, ...kept } = hit.metadata
  const metadata = { ...kept, ...runMetadata(step, CACHE), ...debugInfo(step, null) }
  nextAttempt(step, failure, CACHE, 0, used)
  closeAttempt(step)
  endRun(step, 'completed', { ...hit, metadata })
}

function fail(step: Step, { failure, raw }: Setback): void {
  step.update({ metadata: debugInfo(step, raw) })
  closeAttempt(step, failure.code, failure.traceback_id)
  endRun(step, 'failed', failure)
}

// What is written

/** The agent is told to stop if it may still be working, and the attempt's children are cancelled. */
function closeAttempt(step: Step, reason?: string, traceback_id?: string): void {
  const { agent_id, sent, past = [] } = step.run
  if (sent && step.state.working) step.send('cancel', { ...step.aboutAttempt, reason })
  if (sent && step.world.agent?.settings.may_call.length !== 0)
    step.send('cancel_children', step.aboutAttempt)
  step.update({
    pauses: pausesOf(step.run, step.now),
    past: [...past, { agent_id, handshake_ms: sent?.handshake_ms, traceback_id }],
    sent: undefined,
  })
  step.state.stage = 'done'
}

/** `retrying` tells readers to discard the text of the attempt that has failed. */
function nextAttempt(
  step: Step,
  failure: Failure,
  agent_id: string,
  delay_ms: number,
  fallbacks_used: number,
): void {
  const attempt = step.run.attempt + 1
  step.do({ type: 'retried', agent_id: step.run.agent_id })
  closeAttempt(step, failure.code, failure.traceback_id)
  step.write('retrying', { attempt, agent_id, delay_ms, failure })
  step.update({
    status: 'queued',
    attempt,
    agent_id,
    fallbacks_used,
    not_before: step.now + delay_ms,
  })
}

function endRun(step: Step, status: Ending, payload: object): void {
  const { id, created_at, user, reply } = step.header
  step.write(status, payload)
  step.update({ status, ended_at: step.now })
  if (reply) step.send('reply', { id, created_at, user, edge: reply.edge })
}

function runMetadata({ header, now }: Step, served_by: string | undefined): JsonObject {
  return { execution_time_ms: now - header.created_at, paperclip_id: header.id, served_by }
}

function debugInfo({ header, run, now }: Step, raw: unknown): JsonObject | undefined {
  if (!header.debug) return undefined
  const sentAt = run.sent?.sent_at ?? now
  const timing_breakdown = {
    waiting_ms: sentAt - header.created_at,
    handshake_ms: run.sent?.handshake_ms ?? 0,
    agent_ms: now - sentAt,
    total_ms: now - header.created_at,
  }
  const shown: unknown = JSON.parse(redactScopeTokens(JSON.stringify(raw ?? null)))
  return { debug_info: { raw_downstream_response: shown, timing_breakdown } }
}
