/**
 * The payloads that the gateway sends. Nothing is checked against them: types and JSON Schemas are
 * derived from them. They are open, since later gateways will add fields.
 */
import { z } from 'zod'
import { RUN_STATUSES } from './flow.js'
import * as accepted from './schemas.js'

const { agentId, actionName, count, paperclipId, openObject } = accepted
const timestamp = z.string().meta({ format: 'date-time' })

// To callers

export const failure = z
  .object(accepted.agentFailure.shape)
  .required({ code: true, retryable: true, retry_strategy: true })

export const metadata = z.object({
  paperclip_id: z.string().optional(),
  agent_version: z.string().optional(),
  execution_time_ms: z.number().optional(),
  served_by: z
    .string()
    .optional()
    .describe("After a fallback: the backup's `agent_id`, or `cache`."),
})

export const result = z.object({
  status: z.enum(['success', 'partial']),
  data: z.unknown(),
  metadata,
})

export const error = z.object({
  status: z.literal('error'),
  data: z.null(),
  metadata: metadata.extend(failure.shape),
})

export const response = z.union([result, error])

export const runStatus = z.enum(RUN_STATUSES)

export const snapshot = z.object({
  paperclip_id: paperclipId,
  agent_id: agentId,
  action: actionName,
  status: runStatus,
  attempt: z.int().min(0),
  last_seq: z.int().min(0),
  created_at: timestamp,
  user_id: z.string().optional(),
  session_id: z.string().optional(),
  parent_id: paperclipId.optional(),
  ended_at: timestamp.optional(),
  response: response.optional(),
  input: openObject.optional(),
})

export const page = z.object({ runs: z.array(snapshot), next_cursor: z.string().nullable() })

export const event = z.object({
  paperclip_id: paperclipId,
  event: actionName,
  payload: openObject,
  timestamp,
  seq: count,
  attempt: z.int().min(0),
})

export const eventPayloads = {
  ...accepted.agentEventPayloads,
  queued: z.object({}),
  answered: z.object({ question_id: z.string(), value: z.unknown() }),
  retrying: z
    .object({ attempt: count, agent_id: agentId, delay_ms: z.number(), failure })
    .describe('Readers discard the text and progress of the attempt that has just ended.'),
  completed: result,
  failed: failure,
  cancelled: z.object({ reason: z.string().optional() }),
}

// To agents

export const agentRequest = z.object({
  ...accepted.request.shape,
  input: openObject,
  context: openObject,
  paperclip_id: paperclipId,
  attempt: count,
  resume_after: z
    .int()
    .min(0)
    .optional()
    .describe(
      "Present when reattaching: the last of the agent's `seq` that the gateway has stored.",
    ),
  epoch: z.int().optional(),
})

const toAgent = {
  attempt: count.optional().describe('Toward an agent only.'),
  scope_token: z.string().optional(),
}
export const agentCancel = z.object({ ...accepted.cancel.shape, ...toAgent })
export const agentAnswer = z.object({ ...accepted.answer.shape, ...toAgent })
