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

export const usage = z.object({ input_tokens: z.int().min(0), output_tokens: z.int().min(0) })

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
  conversation_id: z.string().optional(),
  parent_id: paperclipId.optional(),
  rerun_of: paperclipId.optional(),
  schedule: z.string().optional().describe('The name of the schedule that started the run.'),
  wake_at: timestamp
    .optional()
    .describe('When the run goes on, while it is parked for a sleep or for its `start_at`.'),
  ended_at: timestamp.optional(),
  failure_code: z.string().optional().describe('The `code` of the failure, if the run failed.'),
  partial: z.literal(true).optional().describe('The run completed with a `partial` result.'),
  usage: usage.optional().describe('Summed over all attempts.'),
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
  step: z.string().optional().describe('The step whose body sent the event.'),
})

const { started, progress, delta, input_required } = accepted.agentEventPayloads
const { paperclip_tool, paperclip_usage, paperclip_draft } = accepted.agentEventPayloads

export const question = input_required.extend({
  paperclip_id: paperclipId.optional().describe('The run that asks, if it is one below this run.'),
})

export const openQuestion = input_required.extend({
  paperclip_id: paperclipId,
  asked_at: timestamp,
})

export const questionPage = z.object({
  questions: z.array(openQuestion),
  next_cursor: z.string().nullable(),
})

export const storedStep = z.object({
  name: z.string(),
  kind: z.enum(['step', 'sleep', 'ask', 'call']),
  status: z.enum(['completed', 'failed']),
  result: z.unknown().optional(),
  error: openObject.optional(),
  duration_ms: z.number().optional(),
})

export const stepPage = z.object({ steps: z.array(storedStep), next_cursor: z.string().nullable() })

export const textPart = z.object({ type: z.enum(['text', 'reasoning']), text: z.string() })

export const toolPart = z.object({
  type: z.literal('tool'),
  ...paperclip_tool.pick({ id: true, name: true, status: true }).shape,
  input: z.unknown().optional(),
  output: z.unknown().optional(),
  error: z.string().optional(),
})

export const part = z.union([textPart, toolPart])

export const userMessage = z.object({
  role: z.literal('user'),
  content: z.union([z.string(), z.array(openObject)]),
})

export const turn = z.object({
  paperclip_id: paperclipId,
  status: runStatus,
  last_seq: z.int().min(0).describe('The last event of the run that `parts` takes in.'),
  messages: z.array(userMessage).describe('What the user sent. Empty once the run is deleted.'),
  parts: z.array(part).describe('The reply, in order.'),
  alternatives: z
    .array(paperclipId)
    .describe('The turns that follow the same turn, this one among them, the oldest first.'),
  usage: usage.optional(),
  failure: failure.optional(),
})

export const turnPage = z.object({
  conversation_id: z.string(),
  turns: z.array(turn).describe('The oldest first.'),
  next_cursor: z.string().nullable().describe('Leads to earlier turns.'),
})

export const conversationSummary = z.object({
  conversation_id: z.string(),
  title: z.string().describe('How its first message begins.'),
  updated_at: timestamp.describe('When its newest turn was sent.'),
})

export const conversationPage = z.object({
  conversations: z.array(conversationSummary),
  next_cursor: z.string().nullable(),
})

export const usageTotal = z.object({
  key: z
    .string()
    .nullable()
    .describe('Null for no model or tenant, and for users who were erased.'),
  runs: z.int().min(0).describe('How many runs reported this usage.'),
  ...usage.shape,
})

export const usageReport = z.object({ usage: z.array(usageTotal) })

export const eventPayloads = {
  started,
  progress,
  delta,
  input_required: question,
  queued: z.object({ wake_at: timestamp.optional().describe('The run sleeps until then.') }),
  answered: z.object({
    question_id: z.string(),
    value: z.unknown(),
    user_id: z.string().optional(),
  }),
  paperclip_question_closed: z
    .object({ question_id: z.string(), reason: z.enum(['timeout', 'withdrawn']) })
    .describe('The question is over with no answer, and the run goes on.'),
  paperclip_tool,
  paperclip_usage,
  paperclip_draft,
  paperclip_step: z.object({
    name: z.string(),
    status: z.enum(['completed', 'failed']),
    duration_ms: z.number(),
  }),
  retrying: z
    .object({ attempt: count, agent_id: agentId, delay_ms: z.number(), failure })
    .describe(
      'Readers discard the text, tool calls, draft and progress of the attempt that has just ended.',
    ),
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
  durable: z
    .object({
      connection_id: z.string().describe('A secret that names this request in later messages.'),
      records: z.int().min(0).describe('How many step records will follow the handshake.'),
      key_seed: z.string().describe("With a step's name, this makes the step's key."),
      now: z.int().describe("The gateway's time, in milliseconds since 1970."),
    })
    .optional()
    .describe('Present if the action is durable.'),
})

const toAgent = {
  attempt: count.optional().describe('Toward an agent only.'),
  scope_token: z.string().optional(),
}
export const agentCancel = z.object({ ...accepted.cancel.shape, ...toAgent })
export const agentAnswer = z.object({
  ...accepted.answer.shape,
  ...toAgent,
  user_id: z.string().optional().describe('Toward an agent only: who answered.'),
})

export const agentQuestionClosed = z.object({
  paperclip_id: paperclipId,
  ...eventPayloads.paperclip_question_closed.shape,
  ...toAgent,
})

const toConnection = { paperclip_id: paperclipId, connection_id: z.string() }
export const agentSteps = z.object({
  ...toConnection,
  after: z.int().min(0).describe('How many records come before these.'),
  records: z.array(accepted.stepRecord),
})
export const agentStored = z.object({
  paperclip_id: paperclipId.describe('The run of the first of the `acks`.'),
  process_id: z.string().optional(),
  acks: z.array(z.object({ connection_id: z.string(), seq: count })),
})
export const agentPark = z.object(toConnection)
