import { z } from 'zod'
import { failure } from '../protocol/failures.js'
import { check } from '../protocol/issues.js'
import { describeDetails } from '../protocol/json.js'
import { DEFAULT_MAX_MESSAGE_BYTES, MAX_JOURNAL_BYTES, MAX_TIMEOUT_MS } from '../protocol/limits.js'
import type { Failure } from '../protocol/messages.js'

export interface AgentOptions {
  /** Turns batching on: an event waits at most this long for others. Default: 50. */
  max_buffer_ms?: number
  /** Turns batching on: a batch leaves as soon as it has this many events. Default: 100. */
  max_events_per_batch?: number
  /** The largest message to take or send. Keep it equal to the gateway's. Default: 10 MiB. */
  max_message_bytes?: number
  /** The most that all runs together may hold of events that the gateway has not read. Default: 256 MiB. */
  max_unsent_bytes?: number
  /** A durable run is parked once its handler has only waited for this long. Default: 1000. */
  park_after_ms?: number
  /** The agent's `scope_secret` in the gateway. With it, only that gateway's messages are taken. */
  scope_secret?: string
}

export interface Settings {
  maxRequestBytes: number
  maxMessageBytes: number
  maxUnsentBytes: number
  parkAfterMs: number
  batch?: { maxMs: number; maxEvents: number }
  scopeSecret?: string
}

const agentOptions = z.strictObject({
  max_buffer_ms: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  max_events_per_batch: z.int().min(1).optional(),
  max_message_bytes: z.int().min(1).optional(),
  max_unsent_bytes: z.int().min(1).optional(),
  park_after_ms: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  scope_secret: z.string().optional(),
})

/** A gateway adds its own context to a request that may already be at its limit. */
const CONTEXT_ALLOWANCE_BYTES = 64 * 1024

export function toSettings(options: AgentOptions): Settings {
  const checked = check(agentOptions, options)
  if (checked.details) throw new TypeError(`${describeDetails('options', checked.details)}.`)
  const { max_buffer_ms, max_events_per_batch, max_message_bytes, scope_secret } = checked.value
  // An unset variable must not quietly turn the check off.
  if ('scope_secret' in options && !scope_secret) {
    throw new TypeError('options/scope_secret is empty. Set it, or leave the option out.')
  }
  const maxMessageBytes = max_message_bytes ?? DEFAULT_MAX_MESSAGE_BYTES
  const batching = max_buffer_ms !== undefined || max_events_per_batch !== undefined
  return {
    scopeSecret: scope_secret,
    maxRequestBytes: maxMessageBytes + CONTEXT_ALLOWANCE_BYTES,
    maxMessageBytes,
    // A run that is alone reaches the limit of its journal first.
    maxUnsentBytes: checked.value.max_unsent_bytes ?? MAX_JOURNAL_BYTES,
    parkAfterMs: checked.value.park_after_ms ?? 1000,
    batch: batching
      ? { maxMs: max_buffer_ms ?? 50, maxEvents: max_events_per_batch ?? 100 }
      : undefined,
  }
}

export function tooLarge({ maxMessageBytes }: Settings): Failure {
  const error = `The message is larger than the agent's max_message_bytes (${maxMessageBytes}). Send less, or raise that limit.`
  return failure('too_large', error)
}
