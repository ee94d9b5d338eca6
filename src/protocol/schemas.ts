/** The messages of the wire, as strict schemas: what the gateway accepts. */
import { z } from 'zod'
import { listOf, recordOf } from './collections.js'
import { isReservedEvent } from './flow.js'
import { isObject } from './json.js'
import { MAX_TIMEOUT_MS } from './limits.js'
import type { JsonObject, JsonSchema } from './messages.js'
import { AGENT_ID, AGENT_ID_RULE, NAME, NAME_RULE, PAPERCLIP_ID } from './names.js'

// Not z.record, which would copy the object and drop a key named `__proto__`.
export const openObject = z.custom<JsonObject>(isObject, 'must be an object').meta({
  type: 'object',
})
export const jsonSchema = z
  .custom<JsonSchema>(
    (value) => isObject(value) || typeof value === 'boolean',
    'must be a JSON Schema',
  )
  .meta({ type: ['object', 'boolean'] })

export const agentId = z.string().regex(AGENT_ID, AGENT_ID_RULE)
export const actionName = z.string().regex(NAME, NAME_RULE)
export const paperclipId = z.string().regex(PAPERCLIP_ID, 'must be "pc-" followed by a UUID')
export const timeoutMs = z.int().min(1).max(MAX_TIMEOUT_MS, 'must be at most 86400000 (24 hours)')
const count = z.int().min(1)
const questionId = z.string().min(1).max(256)

// From callers

export const requestV10 = z.strictObject({
  agent_id: agentId,
  action: actionName,
  input: openObject.optional(),
  context: openObject.optional(),
})

export const request = requestV10.extend({
  paperclip_id: paperclipId.optional(),
  meta: z
    .strictObject({
      timeout_ms: timeoutMs.optional(),
      priority: z.enum(['low', 'normal', 'high']).optional(),
      on_disconnect: z.enum(['continue', 'cancel']).optional(),
    })
    .optional(),
})

export const cancel = z.strictObject({ paperclip_id: paperclipId, reason: z.string().optional() })

export const answer = z.strictObject({
  paperclip_id: paperclipId,
  question_id: z.string(),
  value: z.unknown().refine((value): boolean => value !== undefined, 'is required'),
})

export const watch = z.strictObject({ paperclip_id: paperclipId, after: z.int().min(0).optional() })

// From agents

export const agentFailure = z.strictObject({
  code: z.string().min(1).max(128).optional(),
  error: z.string(),
  retryable: z.boolean().optional(),
  traceback_id: z.string().optional(),
  retry_strategy: z
    .strictObject({
      type: z.enum(['none', 'exponential_backoff']),
      max_attempts: z.int().min(0).optional(),
      base_delay_ms: z.number().min(0).optional(),
    })
    .optional(),
  details: listOf(z.object({ path: z.string(), message: z.string() })).optional(),
})

export const handshake = z.strictObject({
  paperclip_id: z.string(),
  status: z.enum(['accepted', 'deferred', 'rejected']),
  timestamp: z.string().optional(),
  version: z.string().optional(),
  failure: agentFailure.optional(),
  attempt: count.optional(),
  agent_version: z.string().optional(),
})

export const agentEvent = z.strictObject({
  paperclip_id: z.string(),
  event: actionName,
  payload: openObject.optional(),
  timestamp: z.string().optional(),
  seq: count.optional(),
  attempt: count.optional(),
})

/** A 1.0 agent's callback. Its token names the run, so the event need not. */
export const eventV10 = agentEvent.partial({ paperclip_id: true })

/** The payloads of the built-in events that agents send. Like any event's, they are open. */
export const agentEventPayloads = {
  started: z.object({}),
  progress: z.object({
    percent: z.number().min(0).max(100).optional(),
    message: z.string().optional(),
  }),
  delta: z.object({ text: z.string(), channel: z.enum(['text', 'reasoning']).optional() }),
  input_required: z.object({
    question_id: questionId,
    question: z.string(),
    schema: jsonSchema.optional(),
  }),
  completed: z.object({
    data: z.unknown().optional(),
    status: z.enum(['success', 'partial']).optional(),
    metadata: openObject.optional(),
  }),
  failed: z.object(agentFailure.shape),
}

const declaredEvent = actionName.refine(
  (name) => !isReservedEvent(name),
  'is an event name that the protocol reserves',
)

export const contract = z.strictObject({
  agent_id: agentId,
  version: z.string().min(1),
  description: z.string().optional(),
  resumable: z.boolean().optional(),
  actions: recordOf(
    actionName,
    z.strictObject({
      description: z.string().optional(),
      idempotent: z.boolean().optional(),
      timeout_ms: timeoutMs.optional(),
      input: jsonSchema.optional(),
      output: jsonSchema.optional(),
      events: recordOf(declaredEvent, jsonSchema).optional(),
    }),
  ),
})

/** Any message, before its version and type say what its payload must be. */
export const anyEnvelope = z.strictObject({
  version: z.string(),
  type: z.string(),
  payload: openObject,
})
