/** Takes a client's reply to a question, on whichever gateway it arrives. */
import { PaperclipError } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { isObject } from '../../../protocol/json.js'
import { envelope, type AnswerPayload, type Question } from '../../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../../protocol/names.js'
import type { Entry } from '../../runs/run.js'
import { readCallerMessage } from '../caller-message.js'
import type { Call } from '../http/call.js'
import { formOf } from './form.js'

/**
 * A question's place in a journal, which the client hands back with its reply. It needs no
 * signature, as it grants nothing: the coordinator checks the caller's right to the run.
 */
export interface Ticket {
  paperclip_id: string
  seq: number
}

export const writeTicket = ({ paperclip_id, seq }: Ticket): string => `${paperclip_id}:${seq}`

export function readTicket(text: unknown): Ticket | undefined {
  const [, paperclip_id = '', seq] =
    (typeof text === 'string' && /^(.{39}):([1-9]\d{0,9})$/.exec(text)) || []
  return PAPERCLIP_ID.test(paperclip_id) ? { paperclip_id, seq: Number(seq) } : undefined
}

export const payloadOf = <Payload>({ json }: Entry): Payload =>
  (JSON.parse(json) as { payload: Payload }).payload

export const closesQuestion = ({ event }: Entry): boolean =>
  event === 'answered' || event === 'retrying' || isEnding(event)

/** Nothing if the question is closed: a later attempt may ask another under the same id. */
export async function openQuestion(
  { site: { coordinator }, caller }: Call,
  { paperclip_id, seq }: Ticket,
): Promise<Question | undefined> {
  const { status, last_seq } = await coordinator.snapshot(caller, paperclip_id)
  if (status !== 'input_required' || last_seq < seq) return undefined
  let asked: Entry | undefined
  for await (const entries of (await coordinator.watch(caller, paperclip_id, seq - 1)) ?? []) {
    asked ??= entries[0]!
    if (asked.event !== 'input_required' || entries.some(closesQuestion)) break
    if (entries.at(-1)!.seq >= last_seq) return payloadOf<Question>(asked)
  }
  return undefined
}

/**
 * Answers the question, or cancels the run if the user would not. Gives what is wrong with a reply
 * that does neither. A reply to a closed question changes nothing.
 */
export async function settle(
  call: Call,
  ticket: Ticket,
  reply: unknown,
): Promise<string | undefined> {
  const { site, caller } = call
  const { paperclip_id } = ticket
  const question = await openQuestion(call, ticket)
  if (!question) return undefined
  const { action, content } = isObject(reply) ? reply : {}
  if (action === 'decline' || action === 'cancel') {
    const reason = `its question was ${action === 'decline' ? 'declined' : 'dismissed'}`
    return void (await site.coordinator.cancel(caller, { paperclip_id, reason }))
  }
  if (action !== 'accept') return 'The reply had no answer.'
  try {
    const value = formOf(question).read(isObject(content) ? content : {})
    const answer = envelope('answer', { paperclip_id, question_id: question.question_id, value })
    await site.coordinator.answer(
      caller,
      readCallerMessage(answer, caller).payload as AnswerPayload,
    )
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error
    if (error.code === 'invalid_payload' || error.code === 'invalid_request') return error.message
    if (error.code !== 'conflict') throw error
  }
  return undefined
}
