/** The flat form: a request that names only an action, and a reply with no envelope. */
import { isObject } from '../../../protocol/json.js'
import type { AgentRequestPayload } from '../../../protocol/messages.js'
import type { ErrorMap } from '../../agents/settings.js'
import type { Reported } from '../foreign/service.js'
import { reported, type Form } from './form.js'

/** What a flat agent's codes mean, unless its `error_map` says otherwise. */
export const FLAT_ERROR_MAP: ErrorMap = {
  TOOL_EXECUTION_FAILED: { code: 'llm_empty_response', retryable: true },
  TOOL_NOT_FOUND: { code: 'tool_unavailable' },
  VALIDATION_ERROR: { code: 'invalid_payload' },
}

export const flat: Form = {
  callsBack: false,
  replyName: 'a flat reply',

  request(request) {
    const { action, input, context, meta } = request
    const { timeout_ms: timeoutMs, priority = 'normal' } = meta ?? {}
    return {
      version: 'v1.3.0',
      requestId: requestIdOf(request),
      action,
      payload: input,
      meta: { timeoutMs, priority, userId: context.user_id },
      stream: false,
    }
  },

  reply(body) {
    const { status, data, error } = body
    if (status === 'error') return failureOf(error, body)
    return status === 'success' || status === 'partial' ? { data, status } : undefined
  },

  line(line, request) {
    const { type, payload, requestId } = line
    if (requestId && requestId !== requestIdOf(request)) return undefined
    if (type === 'result') return { data: payload }
    // A JSON log line may have this type too, but it has no payload.
    if (type === 'error' && payload !== undefined) return failureOf(payload, line)
    if (type !== 'progress' || !isObject(payload)) return undefined
    const { percent, message } = payload
    return {
      event: 'progress',
      payload: { ...payload, percent: percent ?? undefined, message: message ?? undefined },
    }
  },
}

/** It is an idempotency key, so a retry needs a new one, or it would get the old failure back. */
function requestIdOf({ paperclip_id, attempt }: AgentRequestPayload): string {
  return `req_${paperclip_id}${attempt > 1 ? `_${attempt}` : ''}`
}

function failureOf(error: unknown, raw: unknown): Reported {
  if (!isObject(error)) return reported({ error }, raw)
  const { code = error.type, message = error.error, retryable } = error
  return reported({ code, error: message, retryable }, raw)
}
