/**
 * The payloads that the gateway accepts. With sent-schemas.ts this is the one definition of the
 * wire: `npm run schemas` derives payloads.ts and schemas/ from the two. The text of a `describe`
 * becomes the field's comment in its type.
 */
import { z } from 'zod'
import { listOf, recordOf } from './collections.js'
import { isReservedEvent } from './flow.js'
import { isObject } from './json.js'
import { MAX_STEP_NAME_LENGTH, MAX_TIMEOUT_MS, MAX_TOKENS, MAX_WAIT_MS } from './limits.js'
import type { JsonObject, JsonSchema } from './payloads.js'
import {
  AGENT_ID,
  AGENT_ID_RULE,
  CONVERSATION_ID,
  CONVERSATION_ID_RULE,
  NAME,
  NAME_RULE,
  PAPERCLIP_ID,
} from './names.js'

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
export const conversationId = z.string().regex(CONVERSATION_ID, CONVERSATION_ID_RULE)
export const timeoutMs = z.int().min(1).max(MAX_TIMEOUT_MS, 'must be at most 86400000 (24 hours)')
export const count = z.int().min(1)
const questionId = z.string().min(1).max(256)
const stepName = z.string().max(MAX_STEP_NAME_LENGTH)
const stepKind = z.enum(['step', 'sleep', 'ask', 'call'])
const gatewayTime = z.int().min(0)
const tokens = z.int().min(0).max(MAX_TOKENS)

// From callers

export const requestV10 = z.strictObject({
  agent_id: agentId,
  action: actionName,
  input: openObject.optional(),
  context: openObject.optional(),
})

export const priority = z.enum(['low', 'normal', 'high'])

const TIMESTAMP_RULE = 'must be a time with its zone, such as 2025-03-01T09:30:00Z'
const zonedTime = z.iso.datetime({ offset: true })
const timestamp = z
  .string(TIMESTAMP_RULE)
  .refine((text) => zonedTime.safeParse(text).success, TIMESTAMP_RULE)
  .meta({ format: 'date-time' })

export const requestMeta = z.strictObject({
  timeout_ms: timeoutMs
    .optional()
    .describe(
      'Covers the whole run, waiting and retries included, but not time spent on a question.',
    ),
  priority: priority.optional(),
  on_disconnect: z
    .enum(['continue', 'cancel'])
    .optional()
    .describe('What happens when the connection that started the run closes first.'),
  start_at: timestamp
    .optional()
    .describe('The run is parked until then, up to a year ahead. A past time starts it now.'),
  rerun_of: paperclipId
    .optional()
    .describe(
      'A failed or cancelled run of the same request, whose completed steps this one keeps.',
    ),
  conversation_id: conversationId
    .optional()
    .describe(
      "Makes the run a turn of this conversation of the user's, which begins if it is new.",
    ),
  follows: paperclipId
    .nullable()
    .optional()
    .describe('The turn before this one, or null for none. By default, the newest.'),
  on_busy: z
    .enum(['queue', 'reject', 'interrupt'])
    .optional()
    .describe('If a turn is live: wait for it (the default), be refused, or cancel it.'),
})

export const request = requestV10.extend({
  paperclip_id: paperclipId
    .optional()
    .describe(
      'The idempotency key: sending the same request under the same id joins the existing run.',
    ),
  meta: requestMeta.optional(),
})

export const cancel = z.strictObject({ paperclip_id: paperclipId, reason: z.string().optional() })

export const answer = z.strictObject({
  paperclip_id: paperclipId,
  question_id: z.string(),
  value: z.unknown().refine((value): boolean => value !== undefined, 'is required'),
})

export const watch = z.strictObject({ paperclip_id: paperclipId, after: z.int().min(0).optional() })

// From agents

export const retryStrategy = z.strictObject({
  type: z.enum(['none', 'exponential_backoff']),
  max_attempts: z.int().min(0).optional(),
  base_delay_ms: z.number().min(0).optional(),
})

export const detail = z.object({ path: z.string(), message: z.string() })

export const agentFailure = z.strictObject({
  code: z.string().min(1).max(128).optional(),
  error: z.string().describe('The message, fit to show to a person.'),
  retryable: z.boolean().optional().describe('Whether a new run could succeed.'),
  traceback_id: z
    .string()
    .optional()
    .describe(
      "Finds the full cause in the gateway's log. Absent if the failure never reached a gateway.",
    ),
  retry_strategy: retryStrategy.optional(),
  details: listOf(detail).optional(),
})

export const handshake = z.strictObject({
  paperclip_id: z.string(),
  status: z.enum(['accepted', 'deferred', 'rejected']),
  timestamp: z.string().optional(),
  version: z.string().optional(),
  failure: agentFailure.optional(),
  attempt: count.optional(),
  agent_version: z.string().optional(),
  process_id: z
    .string()
    .max(128)
    .optional()
    .describe(
      'For a durable request: names the process, so that its attempts can share a `stored`.',
    ),
})

export const agentEvent = z.strictObject({
  paperclip_id: z.string(),
  event: actionName,
  payload: openObject.optional(),
  timestamp: z.string().optional(),
  seq: count.optional(),
  attempt: count.optional(),
  step: stepName.optional().describe('The step whose body sent the event.'),
})

/** One record in a durable run's log of steps. */
export const stepRecord = z.union([
  z.object({
    kind: stepKind,
    name: stepName,
    status: z.enum(['started', 'completed', 'failed', 'forgotten']),
    result: z.unknown().optional(),
    error: openObject.optional(),
    duration_ms: z.number().min(0).optional(),
    wake_at: gatewayTime.optional().describe('Of a sleep that has started.'),
    paperclip_id: paperclipId.optional().describe('The child of a call that has started.'),
    marks: listOf(z.string().max(32)).optional(),
  }),
  z.object({ kind: z.literal('checkpoint'), marks: listOf(z.string().max(32)) }),
])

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
    scope: z
      .string()
      .min(1)
      .max(256)
      .optional()
      .describe(
        "Only a user with this scope, or an admin, may answer. The run's own user may not.",
      ),
    timeout_ms: z
      .int()
      .min(1)
      .max(MAX_WAIT_MS)
      .optional()
      .describe('After this long the question closes, and the run goes on.'),
  }),
  completed: z.object({
    data: z.unknown().optional(),
    status: z.enum(['success', 'partial']).optional(),
    metadata: openObject.optional(),
  }),
  failed: z.object({
    ...agentFailure.shape,
    step: z
      .object({ kind: stepKind, name: stepName })
      .optional()
      .describe('The stored failure that ended the attempt. A retry runs that step again.'),
  }),
  paperclip_question_closed: z.object({ question_id: questionId }),
  paperclip_tool: z.object({
    id: z.string().min(1).max(256),
    name: z.string().min(1).max(256),
    status: z.enum(['running', 'completed', 'failed']),
    input: z.unknown().optional().describe('Comes with `running`.'),
    output: z.unknown().optional().describe('Comes with `completed`.'),
    error: z.string().optional().describe('Comes with `failed`.'),
  }),
  paperclip_usage: z.object({
    input_tokens: tokens,
    output_tokens: tokens,
    model: z.string().max(256).optional(),
  }),
  paperclip_draft: z.object({ text: z.string().describe("The next piece of the output's JSON.") }),
  paperclip_step: stepRecord,
  paperclip_park: z.object({
    wake_at: gatewayTime.optional(),
    question_id: questionId.optional(),
    children: listOf(z.object({ paperclip_id: paperclipId, name: stepName })).optional(),
  }),
}

const declaredEvent = actionName.refine(
  (name) => !isReservedEvent(name),
  'is an event name that the protocol reserves',
)

export const actionContract = z.strictObject({
  description: z.string().optional(),
  idempotent: z
    .boolean()
    .optional()
    .describe('Doing the action twice, its child runs included, is harmless.'),
  durable: z
    .boolean()
    .optional()
    .describe('The action keeps its side effects in steps, so a run outlives its process.'),
  timeout_ms: timeoutMs.optional(),
  input: jsonSchema.optional(),
  output: jsonSchema.optional(),
  events: recordOf(declaredEvent, jsonSchema).optional(),
})

export const contract = z.strictObject({
  agent_id: agentId,
  version: z.string().min(1),
  description: z.string().optional(),
  resumable: z.boolean().optional(),
  actions: recordOf(actionName, actionContract),
})

/** Any message, before its version and type say what its payload must be. */
export const anyEnvelope = z.strictObject({
  version: z.string(),
  type: z.string(),
  payload: openObject,
})
