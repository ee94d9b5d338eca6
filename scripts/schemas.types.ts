/**
 * Names the types of the wire's payloads. They are generated, not inferred, so that an editor shows
 * plain interfaces with their comments, and a user's compiler does not have to evaluate Zod's types.
 */
import { fileURLToPath } from 'node:url'
import { format, resolveConfig } from 'prettier'
import { z } from 'zod'
import * as accepted from '../src/protocol/schemas.js'
import * as sent from '../src/protocol/sent-schemas.js'
import { printDeclarations, typeText, type Declaration } from './schemas.printer.js'

export const TYPES_FILE = fileURLToPath(new URL('../src/protocol/payloads.ts', import.meta.url))

const DECLARATIONS: Declaration[] = [
  { head: 'JsonObject', schema: accepted.openObject, as: z.record(z.string(), z.unknown()) },
  {
    head: 'JsonSchema',
    schema: accepted.jsonSchema,
    as: z.union([accepted.openObject, z.boolean()]),
  },
  { head: 'Priority', schema: accepted.priority },
  { head: 'RunStatus', schema: sent.runStatus },
  { head: 'RequestMeta', schema: accepted.requestMeta },
  { head: 'RequestPayload', schema: accepted.request },
  {
    head: 'AgentRequestPayload',
    schema: sent.agentRequest,
    comment: 'A request as the gateway sends it to an agent.',
  },
  {
    head: 'RetryStrategy',
    schema: accepted.retryStrategy,
    as: z.union([
      z.object({ type: z.literal('none') }),
      accepted.retryStrategy.extend({ type: accepted.retryStrategy.shape.type.exclude(['none']) }),
    ]),
  },
  {
    head: 'Detail',
    schema: accepted.detail,
    comment: 'One thing wrong with a value. `path` is a JSON Pointer.',
  },
  { head: 'Failure', schema: sent.failure },
  {
    head: 'AgentFailure',
    schema: accepted.agentFailure,
    as: typeText('Partial<Failure> & { error: string }'),
    comment: 'A failure as an agent may send it: all but the message has a default.',
  },
  { head: 'ResponseMetadata extends JsonObject', schema: sent.metadata },
  {
    head: 'ResultPayload<Data = unknown>',
    schema: sent.result,
    as: z.union([
      sent.result.extend({ status: z.literal('success'), data: typeText('Data') }),
      sent.result.extend({ status: z.literal('partial'), data: typeText('Partial<Data>') }),
    ]),
    comment:
      'The output schema binds only `success`: a `partial` result may lack any of its fields.',
  },
  {
    head: 'ErrorPayload',
    schema: sent.error,
    as: sent.error.extend({ metadata: typeText('ResponseMetadata & Failure') }),
  },
  {
    head: 'ResponsePayload<Data = unknown>',
    schema: sent.response,
    as: z.union([typeText('ResultPayload<Data>'), sent.error]),
  },
  { head: 'HandshakePayload', schema: accepted.handshake },
  { head: 'Progress', schema: sent.eventPayloads.progress },
  { head: 'Question', schema: sent.question },
  {
    head: 'OpenQuestion',
    schema: sent.openQuestion,
    comment: 'A question that waits for an answer.',
  },
  { head: 'QuestionPage', schema: sent.questionPage },
  {
    head: 'BuiltInEvents<Data = unknown>',
    schema: z.object({ ...sent.eventPayloads, completed: typeText('ResultPayload<Data>') }),
    comment: 'The payload of each built-in event, as a caller receives it.',
  },
  {
    head: 'EventPayload<Name = string, Payload = unknown>',
    schema: sent.event.extend({ event: typeText('Name'), payload: typeText('Payload') }),
    comment:
      'An event as a caller receives it. `seq` counts from 1 over the whole run, with no gaps.',
  },
  {
    head: 'AgentEventPayload',
    schema: accepted.agentEvent,
    comment: 'An event as an agent sends it. `seq` counts from 1 within the attempt.',
  },
  { head: 'CancelPayload', schema: sent.agentCancel },
  { head: 'AnswerPayload', schema: sent.agentAnswer },
  { head: 'QuestionClosedPayload', schema: sent.agentQuestionClosed },
  {
    head: 'StepRecord',
    schema: accepted.stepRecord,
    comment: "One record in a durable run's log of steps.",
  },
  {
    head: 'ParkEvent',
    schema: accepted.agentEventPayloads.paperclip_park,
    comment: 'What a run that parks is waiting for.',
  },
  { head: 'StepsPayload', schema: sent.agentSteps },
  { head: 'StoredPayload', schema: sent.agentStored },
  { head: 'ParkPayload', schema: sent.agentPark },
  { head: 'StoredStep', schema: sent.storedStep },
  { head: 'StepPage', schema: sent.stepPage },
  { head: 'WatchPayload', schema: accepted.watch },
  { head: 'ActionContract', schema: accepted.actionContract },
  {
    head: 'AgentContract',
    schema: accepted.contract,
    comment: "What an agent's actions take, emit and return. An omitted schema allows anything.",
  },
  {
    head: 'RunSnapshot<Data = unknown>',
    schema: sent.snapshot,
    as: sent.snapshot.extend({ response: typeText('ResponsePayload<Data>').optional() }),
  },
  { head: 'RunPage', schema: sent.page },
  { head: 'Usage', schema: sent.usage },
  { head: 'UsageEvent', schema: sent.eventPayloads.paperclip_usage },
  { head: 'UsageTotal', schema: sent.usageTotal },
  { head: 'UsageReport', schema: sent.usageReport },
  { head: 'ToolEvent', schema: sent.eventPayloads.paperclip_tool },
  { head: 'TextPart', schema: sent.textPart },
  { head: 'ToolPart', schema: sent.toolPart },
  { head: 'Part', schema: sent.part, comment: 'One piece of a reply: text, or a tool call.' },
  { head: 'UserMessage', schema: sent.userMessage },
  { head: 'Turn', schema: sent.turn, comment: 'One run of a conversation.' },
  { head: 'TurnPage', schema: sent.turnPage },
  { head: 'ConversationSummary', schema: sent.conversationSummary },
  { head: 'ConversationPage', schema: sent.conversationPage },
]

/** The text of src/protocol/payloads.ts. */
export async function payloadTypes(): Promise<string> {
  const header =
    '// Generated from schemas.ts and sent-schemas.ts by `npm run schemas`. Do not edit.'
  const options = { ...(await resolveConfig(TYPES_FILE)), filepath: TYPES_FILE }
  return format(`${header}\n\n${printDeclarations(DECLARATIONS)}`, options)
}
