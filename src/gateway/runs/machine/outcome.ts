import { failure, type FailureCode, type FailureOptions } from '../../../protocol/failures.js'
import { own } from '../../../protocol/json.js'
import { MAX_ATTEMPTS } from '../../../protocol/limits.js'
import type {
  AgentFailure,
  Failure,
  JsonObject,
  RetryStrategy,
} from '../../../protocol/messages.js'
import type { ErrorMap } from '../../agents/settings.js'

export interface Completed {
  how: 'completed'
  status: 'success' | 'partial'
  data: unknown
  metadata?: JsonObject
  /** What the agent sent, for debugging. */
  raw?: unknown
}

export interface FailedStep {
  kind: 'step' | 'sleep' | 'ask' | 'call'
  name: string
}

export interface Failed {
  /**
   * `unsent` and `rejected`: nothing ran. `failed`: the agent said so. `interrupted`: it was lost.
   * `violated`: it broke one of its contracts. `final`: trying again cannot help.
   */
  how: 'unsent' | 'rejected' | 'failed' | 'interrupted' | 'violated' | 'final'
  failure: Failure
  /** The full cause, for the log and for debugging. */
  raw?: unknown
  /** What a REST service said, which is kept for an admin. */
  error_reply?: string
  /** The agent has asked that no retry come sooner. */
  retry_after_ms?: number
  /** The agent is away or too busy, which costs a durable run that has begun no attempt. */
  away?: boolean
  /** The stored failure that ended the attempt, whose step a retry runs again. */
  step?: FailedStep
}

interface Cancelled {
  how: 'cancelled'
  reason?: string
}

/** How an attempt ended. */
export type Outcome = Completed | Failed | Cancelled

export function failed(
  how: Failed['how'],
  code: FailureCode,
  message: string,
  { raw, ...options }: FailureOptions & { raw?: unknown } = {},
): Failed {
  return { how, failure: failure(code, message, options), raw }
}

/** An SDK catches these before the gateway can. Who noticed does not change what is safe next. */
const SELF_REPORTED: Record<string, Failed['how']> = {
  invalid_payload: 'final',
  invalid_output: 'violated',
  invalid_execution_flow: 'violated',
}

/** The outcome of an agent's `failed` event. */
export function agentFailed(
  said: AgentFailure & { step?: FailedStep },
  errorMap?: ErrorMap,
): Failed {
  const result = withDefaults(said, errorMap)
  if (result.code === 'unauthorized') result.code = 'agent_error'
  return {
    how: own(SELF_REPORTED, result.code) ?? 'failed',
    failure: result,
    raw: said,
    step: said.step,
  }
}

/** The outcome of an agent's `rejected` handshake. */
export function agentRejected(said: AgentFailure, errorMap?: ErrorMap): Failed {
  const result = withDefaults(said, errorMap)
  if (result.code === 'invalid_payload') return { how: 'final', failure: result, raw: said }
  if (result.code !== 'tool_unavailable') result.code = 'rejected'
  return { how: 'rejected', failure: result, raw: said, away: result.retryable }
}

/** Applies `error_map` to an HTTP status. A new name does not change whether the work may have run. */
export function withMappedStatus(outcome: Failed, status?: number, errorMap?: ErrorMap): Failed {
  const mapped = status === undefined ? undefined : own(errorMap, String(status))
  if (!mapped) return outcome
  const { message: error = outcome.failure.error, retryable = outcome.failure.retryable } = mapped
  const code = mapped.code === 'unauthorized' ? 'agent_error' : mapped.code
  const how = code === 'invalid_payload' ? 'final' : outcome.how
  return { ...outcome, how, failure: { ...outcome.failure, code, error, retryable } }
}

function withDefaults(said: AgentFailure, errorMap?: ErrorMap): Failure {
  const code = said.code ?? 'agent_error'
  const mapped = own(errorMap, code)
  const asked = said.retry_strategy
  const retry_strategy: RetryStrategy =
    asked?.type === 'exponential_backoff'
      ? {
          type: asked.type,
          max_attempts: Math.min(asked.max_attempts ?? 3, MAX_ATTEMPTS),
          base_delay_ms: asked.base_delay_ms ?? 1000,
        }
      : { type: 'none' }
  return {
    code: mapped?.code ?? code,
    error: mapped?.message ?? said.error,
    retryable: mapped?.retryable ?? said.retryable ?? retry_strategy.type !== 'none',
    retry_strategy,
    ...(said.details && { details: said.details }),
  }
}
