/** Reads and judges what an agent sends. Pure: the attempt acts on the verdicts. */
import { z } from 'zod'
import type { CompiledAction } from '../../../protocol/compiled-contract.js'
import { messageOf } from '../../../protocol/failures.js'
import { afterEvent, isReservedEvent, type Phase } from '../../../protocol/flow.js'
import { check } from '../../../protocol/issues.js'
import { clip, describeDetails, findNonJson, isObject } from '../../../protocol/json.js'
import {
  readVersion,
  type AgentEventPayload,
  type Detail,
  type HandshakePayload,
  type JsonSchema,
} from '../../../protocol/messages.js'
import { nearestHint } from '../../../protocol/nearest.js'
import * as schemas from '../../../protocol/schemas.js'
import { ENVELOPE } from '../envelope.js'
import { compileRuntimeSchema } from '../../../protocol/validator.js'

/** `violation` completes "The agent …". */
export interface Violation {
  type: 'violation'
  violation: string
  details?: Detail[]
}

type AgentMessage =
  { type: 'handshake'; payload: HandshakePayload } | { type: 'event'; payload: AgentEventPayload }

const EVENT = z.compile(schemas.agentEvent)
const HANDSHAKE = z.compile(schemas.handshake)
const PAYLOADS = new Map(
  Object.entries(schemas.agentEventPayloads).map(([event, schema]) => [event, z.compile(schema)]),
)

const violation = (what: string, details?: Detail[]): Violation => ({
  type: 'violation',
  violation: what,
  details,
})
const misfit = (what: string, subject: string, details: Detail[]): Violation =>
  violation(`sent ${what}: ${describeDetails(subject, details)}`, details)

/** Checks a message's form. */
export function readAgentMessage(message: unknown): AgentMessage | Violation {
  const form = check(ENVELOPE, message)
  if (form.details) return misfit('a message that is not an envelope', 'message', form.details)
  const { version, type, payload } = form.value
  if (readVersion(version) !== '1.2') {
    return violation(`answered in version "${clip(version, 20)}", not "1.2"`)
  }
  if (type !== 'handshake' && type !== 'event') {
    return violation(`sent a "${clip(type, 40)}" where a handshake or an event belongs`)
  }
  const checked = check(type === 'event' ? EVENT : HANDSHAKE, payload)
  if (checked.details) return misfit(`a malformed ${type}`, 'payload', checked.details)
  const nonJson = findNonJson(payload, 1)
  if (nonJson) return misfit('a value past the limits', 'payload', [nonJson])
  return { type, payload: checked.value } as AgentMessage
}

/** Checks an event's place in the flow, and its payload. Gives the phase that follows it. */
export function judgeEvent(
  phase: Phase,
  { event, payload = {} }: AgentEventPayload,
  action: CompiledAction | undefined,
  durable = false,
): { type: 'fits'; phase: Phase } | Violation {
  const flow = afterEvent(phase, event, durable)
  if (flow.violation !== undefined) return violation(flow.violation)

  let details: Detail[] | undefined
  if (isReservedEvent(event)) {
    details = check(PAYLOADS.get(event)!, payload).details
    if (event === 'input_required') details ??= schemaProblem(payload.schema as JsonSchema)
  } else if (action) {
    const validate = action.events.get(event)
    if (!validate) {
      const hint = nearestHint(event, action.events.keys())
      return violation(`sent "${event}", which its contract does not declare${hint}`)
    }
    details = validate(payload)
  }
  if (details) return misfit(`a "${event}" that breaks its schema`, 'payload', details)
  return { type: 'fits', phase: flow.phase }
}

function schemaProblem(schema: JsonSchema | undefined): Detail[] | undefined {
  try {
    compileRuntimeSchema(schema)
    return undefined
  } catch (error) {
    return [{ path: '/schema', message: `is not valid JSON Schema: ${messageOf(error)}` }]
  }
}

/** Whether a message says that it belongs to an attempt other than this one. */
export function isFromOtherAttempt(message: unknown, attempt: number): boolean {
  const said = isObject(message) && isObject(message.payload) ? message.payload.attempt : undefined
  return typeof said === 'number' && said < attempt
}
