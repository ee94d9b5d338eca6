/** What to do after a failed attempt. Nothing runs twice unless that is safe. */
import { MAX_ATTEMPTS, MAX_TIMEOUT_MS } from '../../../protocol/limits.js'
import type { Failed } from './outcome.js'
import type { RetrySettings } from '../../agents/settings.js'

export interface Situation {
  attempt: number
  idempotent: boolean
  /** A backup gets one attempt and no retry. */
  onBackup: boolean
  retry: RetrySettings
  /** From 0 to 1. */
  jitter: number
}

export type Next = { step: 'retry'; delay_ms: number } | { step: 'fallback' } | { step: 'end' }

export function afterFailure(outcome: Failed, situation: Situation): Next {
  const { how } = outcome
  const mayHaveRun = how === 'interrupted' || how === 'violated'
  if (how === 'final' || (mayHaveRun && !situation.idempotent)) return { step: 'end' }

  const schedule = situation.onBackup ? undefined : scheduleFor(outcome, situation.retry)
  if (!schedule || situation.attempt >= Math.min(schedule.max_attempts, MAX_ATTEMPTS)) {
    return { step: 'fallback' }
  }
  const backoff = schedule.base_delay_ms * 2 ** (situation.attempt - 1) * (1 + situation.jitter / 4)
  const delay = Math.max(backoff, outcome.retry_after_ms ?? 0)
  return { step: 'retry', delay_ms: Math.min(Math.floor(delay), MAX_TIMEOUT_MS) }
}

function scheduleFor({ how, failure }: Failed, retry: RetrySettings): RetrySettings | undefined {
  if (how === 'unsent' || how === 'interrupted') return retry
  if (how === 'rejected') return failure.retryable ? retry : undefined
  if (how !== 'failed' || failure.retry_strategy.type === 'none') return undefined
  return failure.retry_strategy as RetrySettings
}
