/** What the last word on a turn means. OpenClaw's own messages go only to the log. */
import { clip } from '../../../protocol/json.js'
import type { AgentFailure } from '../../../protocol/messages.js'
import { Reported, type Result } from '../foreign/service.js'
import type { Reply } from './socket.js'
import type { Transcript } from './transcript.js'

/** The reply to `agent`, or to `agent.wait`, which has no `result`. */
export interface Outcome {
  status?: string
  stopReason?: string
  endedAt?: number
  result?: {
    meta?: {
      finalAssistantVisibleText?: string
      stopReason?: string
      error?: { kind?: string }
      agentMeta?: { model?: string; usage?: Record<string, number> }
    }
  }
}

const PASSING_FAULTS = ['server_error', 'rate_limit', 'overloaded', 'timeout']

export function resultOf(reply: Reply<Outcome>, accepted: boolean, transcript: Transcript): Result {
  const { ok, payload: { status, result } = {} } = reply
  const { model, usage: used } = result?.meta?.agentMeta ?? {}
  const usage = !used
    ? null
    : {
        prompt_tokens: (used.input ?? 0) + (used.cacheRead ?? 0) + (used.cacheWrite ?? 0),
        completion_tokens: used.output ?? 0,
        total_tokens: used.total ?? 0,
      }
  transcript.meter.model ??= model
  transcript.meter.reach(usage?.prompt_tokens, usage?.completion_tokens)
  if (!ok || status !== 'ok') {
    const raw = clip(JSON.stringify(transcript.redacted(reply)), 4_000)
    throw new Reported(failureOf(reply, accepted, transcript), raw)
  }

  // `result.payloads` has OpenClaw's own notices mixed in.
  const text = result?.meta?.finalAssistantVisibleText ?? ''
  transcript.end(text)
  const truncated = result?.meta?.stopReason === 'length'
  return {
    status: truncated ? 'partial' : 'success',
    data: { text, finish_reason: truncated ? 'length' : 'stop', usage },
  }
}

function failureOf(
  { payload, error }: Reply<Outcome>,
  accepted: boolean,
  { modelFault, usedTool, missedEvents }: Transcript,
): AgentFailure {
  if (error?.code === 'FORBIDDEN') {
    return { code: 'forbidden', error: 'OpenClaw keeps this command for its administrators.' }
  }
  if (error?.code === 'INVALID_REQUEST' && !accepted) {
    return { code: 'invalid_payload', error: 'OpenClaw refused this message as invalid.' }
  }
  if (payload?.stopReason === 'rpc') return { error: 'The turn was stopped from within OpenClaw.' }
  if (payload?.status === 'timeout') {
    return { code: 'timeout', error: "OpenClaw's turn ran out of time.", retryable: true }
  }
  if (payload?.result?.meta?.error?.kind === 'incomplete_turn') {
    return { code: 'llm_empty_response', error: "OpenClaw's model gave no reply.", retryable: true }
  }
  if (!modelFault) return { error: "OpenClaw's turn failed." }

  const message = `OpenClaw's model failed (${modelFault}).`
  if (!PASSING_FAULTS.includes(modelFault)) return { error: message }
  // Another attempt would run the turn's tools again.
  if (usedTool || missedEvents) return { error: message, retryable: true }
  return { error: message, retry_strategy: { type: 'exponential_backoff' } }
}
