/** What the client refuses before it sends anything. */
import { refusal, type FailureCode } from '../protocol/failures.js'
import { clip, describeDetails, findNonJson } from '../protocol/json.js'
import type { AnswerPayload } from '../protocol/messages.js'
import { CONVERSATION_ID, CONVERSATION_ID_RULE, PAPERCLIP_ID } from '../protocol/names.js'

/** A malformed id could name another route, or spoil the stream that other runs share. */
export function checkId(id: string): string {
  if (PAPERCLIP_ID.test(id)) return id
  const message = `"${clip(String(id))}" is not a run's id, which is "pc-" followed by a UUID.`
  throw refusal('invalid_request', message)
}

/** In an address, "." and ".." would name another route. */
export function checkConversationId(id: string): string {
  if (CONVERSATION_ID.test(id ?? '') && !/^\.\.?$/.test(id)) return id
  const message = `A conversation's id ${CONVERSATION_ID_RULE}, not "${clip(String(id))}".`
  throw refusal('invalid_request', message)
}

export function checkJson(code: FailureCode, subject: string, value: unknown): void {
  // The envelope and its payload enclose the value.
  const detail = findNonJson(value, 2)
  if (detail) throw refusal(code, `${describeDetails(subject, [detail])}.`, { details: [detail] })
}

export function checkAnswer(id: string, question_id: string, value: unknown): AnswerPayload {
  checkJson('invalid_payload', 'answer', value)
  return { paperclip_id: checkId(id), question_id, value }
}
