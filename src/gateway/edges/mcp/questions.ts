/** Takes a client's reply to a question, on whichever gateway it arrives. */
import { isObject } from '../../../protocol/json.js'
import type { Question } from '../../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../../protocol/names.js'
import type { Entry } from '../../runs/run.js'
import { checkedAnswer, hasCode } from '../dialect.js'
import type { Call } from '../http/call.js'
import { questionAt, type Place } from '../questions.js'
import { formOf } from './form.js'

/**
 * A ticket is a question's place, which the client hands back with its reply. It needs no
 * signature, as it grants nothing: the run service checks the caller's right to the run.
 */
export const writeTicket = ({ paperclip_id, seq }: Place): string => `${paperclip_id}:${seq}`

export function readTicket(text: unknown): Place | undefined {
  const [, paperclip_id = '', seq] =
    (typeof text === 'string' && /^(.{39}):([1-9]\d{0,9})$/.exec(text)) || []
  return PAPERCLIP_ID.test(paperclip_id) ? { paperclip_id, seq: Number(seq) } : undefined
}

export const payloadOf = <Payload>({ json }: Entry): Payload =>
  (JSON.parse(json) as { payload: Payload }).payload

export async function openQuestion(call: Call, ticket: Place): Promise<Question | undefined> {
  const found = await questionAt(call, ticket)
  return found?.closedBy ? undefined : found?.question
}

/**
 * Answers the question, or cancels the run if the user would not. Gives what is wrong with a reply
 * that does neither. A reply to a closed question changes nothing.
 */
export async function settle(
  call: Call,
  ticket: Place,
  reply: unknown,
): Promise<string | undefined> {
  const { site, caller } = call
  const { paperclip_id } = ticket
  const question = await openQuestion(call, ticket)
  if (!question) return undefined
  const { action, content } = isObject(reply) ? reply : {}
  if (action === 'decline' || action === 'cancel') {
    const reason = `its question was ${action === 'decline' ? 'declined' : 'dismissed'}`
    return void (await site.service.cancel(caller, { paperclip_id, reason }))
  }
  if (action !== 'accept') return 'The reply had no answer.'
  try {
    const value = formOf(question).read(isObject(content) ? content : {})
    const answer = checkedAnswer(call, { paperclip_id, question_id: question.question_id, value })
    await site.service.answer(caller, answer)
  } catch (error) {
    if (hasCode(error, 'invalid_payload') || hasCode(error, 'invalid_request')) return error.message
    if (!hasCode(error, 'conflict')) throw error
  }
  return undefined
}
