/** The rules for what follows an attempt: the run's ending, a retry, or a fallback. */
import type { Failure, JsonObject, ResultPayload } from '../../../protocol/messages.js'
import { CACHE, isIdempotent } from '../../agents/settings.js'
import { redactScopeTokens } from '../scope-tokens.js'
import { cancelTracebackId } from '../traceback.js'
import type { Builder } from './builder.js'
import { closeAttempt, endRun, nextAttempt } from './closing.js'
import { countFailure, retryDurably, waitForAgent } from './durable-retry.js'
import type { Completed, Failed, Outcome } from './outcome.js'
import { closeShownQuestion } from './questions.js'
import { afterFailure, mayFallBack } from './retry-policy.js'
import { hasBegun } from './step-log.js'
import type { AgentFacts, Clock, Setback } from './types.js'

export function endAttempt(next: Builder, outcome: Outcome): void {
  next.do({ type: 'stop', code: 'failure' in outcome ? outcome.failure.code : undefined })
  if (outcome.how === 'completed') return complete(next, outcome)
  if (outcome.how !== 'cancelled') return onFailure(next, outcome)
  closeAttempt(next, outcome.reason, cancelTracebackId(next.header.id, next.now))
  endRun(next, 'cancelled', { reason: outcome.reason })
}

function complete(next: Builder, { data, status, metadata: theirs = {}, raw }: Completed): void {
  const { pinned, cache_key } = next.state.terms
  const { served_by, debug_info, ...kept } = theirs
  const onBackup = next.run.fallbacks_used > 0
  const metadata = {
    ...kept,
    agent_version: next.sent.agent_version ?? pinned?.contract.json.version ?? kept.agent_version,
    ...runMetadata(next, onBackup ? next.run.agent_id : undefined),
    ...debugInfo(next, raw),
  }
  closeAttempt(next)
  endWithResult(next, { data, status, metadata })
  if (cache_key && !onBackup) next.update({ cache_key })
}

function endWithResult(next: Builder, result: JsonObject): void {
  if (result.status === 'partial') next.update({ partial: true })
  endRun(next, 'completed', result)
}

// Failures

/** A retry comes first, then the fallbacks in their order. With neither, the run fails. */
function onFailure(next: Builder, outcome: Failed): void {
  const agentIsAway = outcome.away === true && hasBegun(next.run)
  if (agentIsAway && waitForAgent(next, outcome)) return

  const { agent_id, attempt, fallbacks_used, due_at } = next.run
  const failure = { ...outcome.failure, traceback_id: next.world.newTracebackId(next.now) }
  const setback: Setback = { failure, raw: outcome.raw, step: outcome.step, may_fall_back: false }
  next.do({ type: 'log_failure', failure, raw: outcome.raw, agent_id, attempt })
  if (outcome.error_reply)
    next.update({ error_reply: { traceback_id: failure.traceback_id, text: outcome.error_reply } })

  // The settings of the agent that the caller asked for hold for the whole run.
  const first = next.world.findAgent(next.header.agent_id)
  if (!first) return fail(next, setback)
  const failures = isDurable(next) ? countFailure(next, outcome) : attempt
  const situation = {
    attempt: agentIsAway ? Infinity : failures,
    idempotent: mayRepeat(next, first),
    durable: isDurable(next)
      ? { stored: next.run.steps!.records > next.run.steps!.first_record }
      : undefined,
    onBackup: fallbacks_used > 0,
    retry: first.settings.retry,
    jitter: next.world.random(),
  }
  const choice = afterFailure(outcome, situation)
  if (choice.type === 'end') return fail(next, setback)
  setback.may_fall_back = mayFallBack(outcome, situation)
  if (choice.type === 'retry' && (next.run.outage || next.now + choice.delay_ms < due_at))
    return retry(next, setback, choice.delay_ms)

  next.state.stage = 'choosing_next'
  if (choice.type === 'fallback') return readFallbacks(next, setback)
  // The retry seems too late, but pauses may have moved the deadline since it was last read.
  const doubtful_retry = { delay_ms: choice.delay_ms, asked_ms: outcome.retry_after_ms }
  next.state.setback = { ...setback, doubtful_retry }
  next.do({ type: 'read_clock' })
}

const isDurable = ({ run }: Builder): boolean => run.sent?.durable !== undefined || hasBegun(run)

/** A retry that would come after the deadline gives way to the fallbacks. */
export function reconsiderRetry(next: Builder, { due_at }: Clock): void {
  const { doubtful_retry, ...setback } = next.state.setback!
  if (!doubtful_retry) return
  const { delay_ms, asked_ms = -Infinity } = doubtful_retry
  if (next.now + delay_ms < due_at) return retry(next, setback, delay_ms)
  // An agent that has asked for more time than the run has left is not waited for at all.
  if (next.now + asked_ms < due_at) setback.late_retry_ms = delay_ms
  readFallbacks(next, setback)
}

function readFallbacks(next: Builder, setback: Setback): void {
  const names = fallbacksOf(next, setback).slice(next.run.fallbacks_used)
  next.state.setback = setback
  if (names.length === 0) chooseFallback(next, [], undefined)
  else next.do({ type: 'read_fallbacks', names })
}

const fallbacksOf = ({ header, world }: Builder, { may_fall_back }: Setback): string[] =>
  may_fall_back ? (world.findAgent(header.agent_id)?.settings.fallback ?? []) : []

function mayRepeat({ header, run, world }: Builder, first: AgentFacts): boolean {
  // On a backup, the first agent's contract still speaks for the action, if it is known.
  const firstSpeaks =
    run.fallbacks_used > 0 && (first.current || first.settings.idempotent !== undefined)
  if (!firstSpeaks && run.sent) return run.sent.idempotent
  const agent = firstSpeaks ? first : world.agent
  return agent !== undefined && isIdempotent(agent.settings, agent.current?.contract, header.action)
}

export function chooseFallback(
  next: Builder,
  willing: readonly string[],
  cached: ResultPayload | undefined,
): void {
  const setback = next.state.setback!
  const { failure, late_retry_ms } = setback
  const { scopes } = next.header
  const fallbacks = fallbacksOf(next, setback)
  for (let used = next.run.fallbacks_used + 1; used <= fallbacks.length; used++) {
    const name = fallbacks[used - 1]!
    if (name === CACHE && cached) return serveCached(next, failure, cached, used)
    const scope = next.world.findAgent(name)?.settings.requires_scope
    const allowed = scope === undefined || scopes.includes(scope)
    if (willing.includes(name) && allowed) return tryAgain(next, failure, name, 0, used)
  }
  if (late_retry_ms === undefined) fail(next, setback)
  else retry(next, setback, late_retry_ms)
}

function retry(next: Builder, setback: Setback, delayMs: number): void {
  if (isDurable(next)) retryDurably(next, setback, delayMs)
  else tryAgain(next, setback.failure, next.header.agent_id, delayMs, 0)
}

/** The run goes back in the queue, and its next attempt has a new lease, on any gateway. */
function tryAgain(
  next: Builder,
  failure: Failure,
  agentId: string,
  delayMs: number,
  used: number,
): void {
  nextAttempt(next, failure, agentId, delayMs, used)
  next.do({ type: 'release' })
}

function serveCached(next: Builder, failure: Failure, hit: ResultPayload, used: number): void {
  const { debug_info, ...kept } = hit.metadata
  const metadata = { ...kept, ...runMetadata(next, CACHE), ...debugInfo(next, null) }
  nextAttempt(next, failure, CACHE, 0, used)
  closeAttempt(next)
  endWithResult(next, { ...hit, metadata })
}

function fail(next: Builder, { failure, raw }: Setback): void {
  next.update({ metadata: debugInfo(next, raw), failure_code: failure.code })
  if (next.run.question?.durable) closeShownQuestion(next)
  closeAttempt(next, failure.code, failure.traceback_id)
  endRun(next, 'failed', failure)
}

function runMetadata({ header, now }: Builder, served_by: string | undefined): JsonObject {
  return { execution_time_ms: now - header.created_at, paperclip_id: header.id, served_by }
}

function debugInfo({ header, run, now }: Builder, raw: unknown): JsonObject | undefined {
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
