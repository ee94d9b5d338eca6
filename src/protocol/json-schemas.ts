/** The protocol's messages as named JSON Schemas, for /openapi.json and for schemas/. */
import { z } from 'zod'
import type { JsonObject } from './payloads.js'
import * as accepted from './schemas.js'
import * as sent from './sent-schemas.js'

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

named(
  'Failure',
  'Why a run failed, or a message was refused. Branch on `code`, and show `error`.',
  sent.failure,
)
named(
  'Result',
  "What a run gave. The action's output schema binds `success`, but not `partial`.",
  sent.result,
)
named('ErrorResult', 'A failure, in the place of a result.', sent.error)
named('RunSnapshot', 'A run as it is now.', sent.snapshot)
named('RunPage', 'Runs, the newest first.', sent.page)
named('QuestionPage', 'Open questions, the oldest first.', sent.questionPage)
named(
  'AnswerReceipt',
  'The reply to an answer, for a supervisor who may not read the run.',
  z.strictObject({ paperclip_id: accepted.paperclipId, question_id: z.string() }),
)
named('StepPage', "A run's steps, in the order in which they ended.", sent.stepPage)
named('ConversationPage', 'Conversations, the latest first.', sent.conversationPage)
named('TurnPage', 'Turns of one branch of a conversation, the oldest first.', sent.turnPage)
named('UsageReport', 'Tokens by user, agent or model, the most first.', sent.usageReport)
named('StepRecord', "One record in a durable run's log of steps.", accepted.stepRecord)

/** An event whose payload, if its name is among these, is the one given for that name. */
function eventOf(base: z.ZodObject, payloads: Record<string, z.ZodType>) {
  const builtIn = Object.entries(payloads).map(([name, payload]) =>
    base.extend({
      event: z.literal(name),
      payload: payload.safeParse({}).success ? payload.optional() : payload,
    }),
  )
  const taken = Object.keys({ ...sent.eventPayloads, ...payloads })
  const event = accepted.actionName.meta({ not: { enum: taken } })
  return z.union([...builtIn, base.extend({ event })])
}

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

message('ErrorResponse', 'A refusal, or a run that failed.', 'response', sent.error, EITHER)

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
    message('Response', 'How a run ended.', 'response', sent.response, EITHER),
    handshake,
    message(
      'Event',
      "One entry of a run's journal.",
      'event',
      eventOf(sent.event, sent.eventPayloads),
    ),
    message('Questions', 'A page of open questions, as it is now.', 'questions', sent.questionPage),
    message(
      'ConversationChanged',
      'Names a conversation to read again. With no id, any may have changed.',
      'conversation',
      z.object({ conversation_id: z.string().optional() }),
    ),
  ]),
)

named(
  'GatewayToAgent',
  'What a 1.2 agent receives.',
  z.union([
    message('Describe', 'Asks for the contract.', 'describe', z.object({})),
    message('AgentRequest', 'One attempt at a run.', 'request', sent.agentRequest),
    message('AgentCancel', 'Stops an attempt.', 'cancel', sent.agentCancel),
    message('AgentAnswer', "A person's answer.", 'answer', sent.agentAnswer),
    message(
      'AgentQuestionClosed',
      'No answer will come.',
      'question_closed',
      sent.agentQuestionClosed,
    ),
    message('AgentSteps', "A page of a durable run's step records.", 'steps', sent.agentSteps),
    message('AgentStored', 'Says how far events are stored.', 'stored', sent.agentStored),
    message('AgentPark', 'Asks a durable attempt to park soon.', 'park', sent.agentPark),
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
export function wireSchemas(prefix: string): Record<string, JsonObject> {
  const { schemas } = z.toJSONSchema(names, {
    io: 'input',
    unrepresentable: 'any',
    uri: (id) => prefix + id,
    override({ zodSchema, jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
      // Only the named schemas are described here. The fields' notes go into the types.
      const description = names.get(zodSchema)?.description
      if (description) jsonSchema.description = description
      else delete jsonSchema.description
    },
  })
  for (const schema of Object.values(schemas)) {
    delete schema.$id
    delete schema.$schema
  }
  return schemas
}
