/** The protocol's messages as named JSON Schemas, for /openapi.json and for schemas/. */
import { z } from 'zod'
import type * as wire from '../../../../protocol/messages.js'
import * as accepted from '../../../../protocol/schemas.js'

const names = z.registry<{ id: string; description: string }>()

function named<Schema extends z.ZodType>(id: string, description: string, schema: Schema): Schema {
  names.add(schema as z.ZodType, { id, description })
  return schema
}

const V10 = z.enum(['1.0', 'v1.0'])
const V12 = z.enum(['1.2', 'v1.2'])
const EITHER = z.enum([...V12.options, ...V10.options])

const message = (
  id: string,
  about: string,
  type: string,
  payload: z.ZodType,
  version: z.ZodType = V12,
) => named(id, about, z.strictObject({ version, type: z.literal(type), payload }))

// What the gateway sends is open, since later gateways will add fields.

const { agentId, actionName, paperclipId, openObject } = accepted
const count = z.int().min(1)
const timestamp = z.string().meta({ format: 'date-time' })

const failure = named(
  'Failure',
  'Why a run failed, or a message was refused. Branch on `code`, and show `error`.',
  z
    .object(accepted.agentFailure.shape)
    .required({ code: true, retryable: true, retry_strategy: true }),
)

const metadata = z.object({
  paperclip_id: z.string().optional(),
  agent_version: z.string().optional(),
  execution_time_ms: z.number().optional(),
  served_by: z.string().optional(),
}) satisfies z.ZodType<wire.ResponseMetadata>

const result = named(
  'Result',
  "What a run gave. The action's output schema binds `success`, but not `partial`.",
  z.object({ status: z.enum(['success', 'partial']), data: z.unknown(), metadata }),
)

const error = named(
  'ErrorResult',
  'A failure, in the place of a result.',
  z.object({
    status: z.literal('error'),
    data: z.null(),
    metadata: metadata.extend(failure.shape),
  }),
)

const snapshot = named(
  'RunSnapshot',
  'A run as it is now.',
  z.object({
    paperclip_id: paperclipId,
    agent_id: agentId,
    action: actionName,
    status: z.enum(['queued', 'running', 'input_required', 'completed', 'failed', 'cancelled']),
    attempt: z.int().min(0),
    last_seq: z.int().min(0),
    created_at: timestamp,
    user_id: z.string().optional(),
    session_id: z.string().optional(),
    parent_id: paperclipId.optional(),
    ended_at: timestamp.optional(),
    response: z.union([result, error]).optional(),
    input: openObject.optional(),
  } satisfies Record<keyof wire.RunSnapshot, z.ZodType>),
)

named(
  'RunPage',
  'Runs, the newest first.',
  z.object({ runs: z.array(snapshot), next_cursor: z.string().nullable() }),
)

const storedPayloads = {
  ...accepted.agentEventPayloads,
  queued: z.object({}),
  answered: z.object({ question_id: z.string(), value: z.unknown() }),
  retrying: z.object({ attempt: count, agent_id: agentId, delay_ms: z.number(), failure }),
  completed: result,
  failed: failure,
  cancelled: z.object({ reason: z.string().optional() }),
} satisfies Record<keyof wire.BuiltInEvents, z.ZodType>

/** An event whose payload, if its name is among these, is the one given for that name. */
function eventOf(base: z.ZodObject, payloads: Record<string, z.ZodType>) {
  const builtIn = Object.entries(payloads).map(([name, payload]) =>
    base.extend({
      event: z.literal(name),
      payload: payload.safeParse({}).success ? payload.optional() : payload,
    }),
  )
  const event = actionName.meta({ not: { enum: Object.keys(storedPayloads) } })
  return z.union([...builtIn, base.extend({ event })])
}

const storedEvent = z.object({
  paperclip_id: paperclipId,
  event: actionName,
  payload: openObject,
  timestamp,
  seq: count,
  attempt: z.int().min(0),
} satisfies Record<keyof wire.EventPayload, z.ZodType>)

const agentRequest = z.object({
  ...accepted.request.shape,
  input: openObject,
  context: openObject,
  paperclip_id: paperclipId,
  attempt: count,
  resume_after: z.int().min(0).optional(),
  epoch: z.int().optional(),
}) satisfies z.ZodType<wire.AgentRequestPayload>

const toAgent = { attempt: count.optional(), scope_token: z.string().optional() }
const contract = named(
  'Contract',
  "What an agent's actions take, emit and return.",
  accepted.contract,
)
const handshake = message(
  'Handshake',
  'Says whether a request was taken.',
  'handshake',
  accepted.handshake,
)

message('ErrorResponse', 'A refusal, or a run that failed.', 'response', error, EITHER)

named(
  'CallerToGateway',
  'What a caller may send.',
  z.union([
    message(
      'Request',
      'Starts a run, or joins the one with its `paperclip_id`.',
      'request',
      accepted.request,
    ),
    message('Cancel', 'Stops a run.', 'cancel', accepted.cancel),
    message('Answer', "Answers a run's open question.", 'answer', accepted.answer),
    message('RequestV10', 'Starts a run, in version 1.0.', 'request', accepted.requestV10, V10),
    message('EventV10', "A 1.0 agent's callback.", 'event', accepted.eventV10, V10),
  ]),
)

named(
  'GatewayToCaller',
  'What a caller receives.',
  z.union([
    message('Response', 'How a run ended.', 'response', z.union([result, error]), EITHER),
    handshake,
    message(
      'Event',
      "One entry of a run's journal.",
      'event',
      eventOf(storedEvent, storedPayloads),
    ),
  ]),
)

named(
  'GatewayToAgent',
  'What a 1.2 agent receives.',
  z.union([
    message('Describe', 'Asks for the contract.', 'describe', z.object({})),
    message('AgentRequest', 'One attempt at a run.', 'request', agentRequest),
    message(
      'AgentCancel',
      'Stops an attempt.',
      'cancel',
      z.object({ ...accepted.cancel.shape, ...toAgent }),
    ),
    message(
      'AgentAnswer',
      "A person's answer.",
      'answer',
      z.object({ ...accepted.answer.shape, ...toAgent }),
    ),
  ]),
)

named(
  'AgentToGateway',
  'What a 1.2 agent may send.',
  z.union([
    message('ContractMessage', 'The reply to `describe`.', 'contract', contract),
    handshake,
    message(
      'AgentEvent',
      'One event of an attempt.',
      'event',
      eventOf(accepted.agentEvent, accepted.agentEventPayloads),
    ),
  ]),
)

/** Each schema by name. They refer to one another as `prefix` and then the name. */
export function wireSchemas(prefix: string): Record<string, wire.JsonObject> {
  const { schemas } = z.toJSONSchema(names, {
    io: 'input',
    unrepresentable: 'any',
    uri: (id) => prefix + id,
    override({ zodSchema, jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
      const description = names.get(zodSchema)?.description
      if (description) jsonSchema.description = description
    },
  })
  for (const schema of Object.values(schemas)) {
    delete schema.$id
    delete schema.$schema
  }
  return schemas
}
