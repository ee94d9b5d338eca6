/** What to do after a failed attempt. Nothing runs twice unless that is safe. */
import { MAX_ATTEMPTS, MAX_TIMEOUT_MS } from '../../../protocol/limits.js'
import type { Failed } from './outcome.js'
import type { RetrySettings } from '../../agents/settings.js'

interface Situation {
  /** How many failed attempts count against the limit, this one included. */
  attempt: number
  idempotent: boolean
  /** Present for a durable run. `stored`: it has steps that a backup would take again. */
  durable?: { stored: boolean }
  /** A backup gets one attempt and no retry, unless its action is durable. */
  onBackup: boolean
  retry: RetrySettings
  /** From 0 to 1. */
  jitter: number
}

export type Choice = { type: 'retry'; delay_ms: number } | { type: 'fallback' } | { type: 'end' }

export function afterFailure(outcome: Failed, situation: Situation): Choice {
  const { how } = outcome
  const { idempotent, durable } = situation
  if (how === 'final' || (mayHaveRun(outcome) && !idempotent && !durable)) return { type: 'end' }

  const schedule =
    situation.onBackup && !durable ? undefined : scheduleFor(outcome, situation.retry)
  if (!schedule || situation.attempt >= Math.min(schedule.max_attempts, MAX_ATTEMPTS)) {
    return { type: mayFallBack(outcome, situation) ? 'fallback' : 'end' }
  }
  const backoff =
    schedule.base_delay_ms * 2 ** Math.max(situation.attempt - 1, 0) * (1 + situation.jitter / 4)
  const delay = Math.max(backoff, outcome.retry_after_ms ?? 0)
  return { type: 'retry', delay_ms: Math.min(Math.floor(delay), MAX_TIMEOUT_MS) }
}

const mayHaveRun = ({ how }: Failed): boolean => how === 'interrupted' || how === 'violated'

export const mayFallBack = (outcome: Failed, { idempotent, durable }: Situation): boolean =>
  idempotent || !(mayHaveRun(outcome) || durable?.stored)

function scheduleFor({ how, failure }: Failed, retry: RetrySettings): RetrySettings | undefined {
  if (how === 'unsent' || how === 'interrupted') return retry
  if (how === 'rejected') return failure.retryable ? retry : undefined
  if (how !== 'failed' || failure.retry_strategy.type === 'none') return undefined
  return failure.retry_strategy as RetrySettings
}
