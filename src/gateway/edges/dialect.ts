/** The run service's calls, as an edge makes them when it translates another dialect over HTTP. */
import { PaperclipError, refusal } from '../../protocol/failures.js'
import { own } from '../../protocol/json.js'
import {
  envelope,
  type AnswerPayload,
  type JsonObject,
  type JsonSchema,
  type RequestPayload,
  type RunSnapshot,
} from '../../protocol/messages.js'
import type { Caller } from '../runs/caller.js'
import type { Started } from '../runs/service/admission.js'
import type { Entry } from '../runs/run.js'
import { readCallerMessage } from './caller-message.js'
import { whenClosed, type Call, type Site } from './http/call.js'
import { originOf } from './http/messages-route.js'

export const hasCode = (error: unknown, code: string): error is PaperclipError =>
  error instanceof PaperclipError && error.code === code

/**
 * Holds a translated request to every rule of a native one, and starts or joins its run.
 * `key` is the dialect's name for the field that its `paperclip_id` is made from.
 */
export async function startRun(call: Call, request: JsonObject, key: string): Promise<Started> {
  const { payload } = readCallerMessage(envelope('request', request), call.caller)
  try {
    return await call.site.service.start(call.caller, payload as RequestPayload, originOf(call))
  } catch (error) {
    if (!hasCode(error, 'conflict')) throw error
    throw refusal('conflict', `This ${key} belongs to a different request. Use a new ${key}.`)
  }
}

/** Holds a translated answer to every rule of a native one. */
export const checkedAnswer = ({ caller }: Call, answer: JsonObject): AnswerPayload =>
  readCallerMessage(envelope('answer', answer), caller).payload as AnswerPayload

/** A run's summary, or nothing if there is no such run that the caller may see. */
export function runIfAny({ site, caller }: Call, id: string): Promise<RunSnapshot | undefined> {
  return site.service.summary(caller, id).catch((error: unknown) => {
    if (hasCode(error, 'unknown_run')) return undefined
    throw error
  })
}

/** An action's input schema, if it has one and its agent's contract is known. */
export function inputSchemaOf(
  { service }: Site,
  caller: Caller,
  agent: string,
  action: string,
): JsonSchema | undefined {
  const contract = service.contracts(caller).find(({ agent_id }) => agent_id === agent)
  return own(contract?.actions ?? {}, action)?.input
}

/** Whether parsing an event takes so long that sending it on should wait for the next turn. */
export const isSlowToParse = ({ json }: Entry): boolean => json.length > 1024 * 1024

/** A journal's events after `after`, in batches, until the run ends or the response is over. */
export async function* journalOf(
  { site, caller, response }: Call,
  id: string,
  after: number,
): AsyncGenerator<readonly Entry[], void, undefined> {
  const subscription = await site.service.watch(caller, id, after)
  if (!subscription) return
  whenClosed(response, () => subscription.close())
  yield* subscription
}
