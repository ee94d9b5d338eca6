/** The flat dialect's request and reply, in the protocol's terms. */
import { z } from 'zod'
import { refusal } from '../../../protocol/failures.js'
import { check } from '../../../protocol/issues.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { ResponsePayload } from '../../../protocol/messages.js'
import * as schemas from '../../../protocol/schemas.js'
import type { Caller } from '../../runs/caller.js'
import { malformed, refuseNonJson, withoutScopeTokens } from '../caller-message.js'

const VERSION = /^v1\.\d+(\.\d+)?$/

const requestId = z
  .string()
  .regex(/^req_[\w-]{8,64}$/, 'must be "req_" and then 8 to 64 letters, digits, "_" or "-"')

export const flatRequest = z.strictObject({
  version: z.string().regex(VERSION),
  requestId,
  action: schemas.actionName,
  payload: schemas.openObject,
  meta: z
    .strictObject({
      timeoutMs: schemas.timeoutMs.optional(),
      priority: schemas.request.shape.meta.unwrap().shape.priority,
      userId: z.string().optional(),
    })
    .optional(),
  stream: z.boolean().optional(),
})

const streamQuery = z.object({ requestId, action: z.string().optional() })

export function readRequest(body: unknown, caller: Caller): z.output<typeof flatRequest> {
  const version = isObject(body) ? body.version : undefined
  if (version !== undefined && !(typeof version === 'string' && VERSION.test(version))) {
    const named = typeof version === 'object' ? '' : ` ${clip(JSON.stringify(version), 40)}`
    const advice = 'Send "v1.x" or "v1.x.y", such as "v1.3.0".'
    throw refusal('unsupported_version', `The version${named} is not supported. ${advice}`)
  }
  const checked = check(flatRequest, body)
  if (checked.details) throw malformed('request', checked.details)
  refuseNonJson('request', body)
  return withoutScopeTokens(checked.value, caller)
}

export function readStreamQuery(query: URLSearchParams): z.output<typeof streamQuery> {
  const checked = check(streamQuery, Object.fromEntries([...query].filter(([, value]) => value)))
  if (checked.details) throw malformed('query', checked.details)
  return checked.value
}

export function toReply({ status, data, metadata }: ResponsePayload): object {
  // The dialect has no third status.
  if (status === 'partial') return { status: 'success', data, partial: true }
  if (status === 'success') return { status, data }
  const { code: type, error: message, retryable, traceback_id: traceId } = metadata
  return { status, error: { type, message, retryable, traceId } }
}
