/** What the client refuses before it sends anything. */
import { refusal, type FailureCode } from '../protocol/failures.js'
import { clip, findNonJson, type FoundBlob } from '../protocol/json.js'
import { CONVERSATION_ID, CONVERSATION_ID_RULE, PAPERCLIP_ID } from '../protocol/names.js'
import type { Transport } from './transport.js'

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

/** Refuses a value that is not JSON. With `blobs`, it allows files in the value, and gives their number. */
export function checkJson(code: FailureCode, subject: string, value: unknown, blobs?: FoundBlob[]) {
  // The envelope and its payload enclose the value.
  const detail = findNonJson(value, 2, blobs)
  if (!detail) return blobs?.length
  throw refusal(code, `${subject}${clip(detail.path)} ${detail.message}.`, { details: [detail] })
}

/** Checks an answer, uploads its files and sends it. */
export async function sendAnswer(
  transport: Transport,
  id: string,
  question_id: string,
  value: unknown,
  signal?: AbortSignal,
) {
  if (checkJson('invalid_payload', 'answer', value, [])) {
    value = await (await transport.files()).attach(value, { signal })
  }
  return transport.answer({ paperclip_id: checkId(id), question_id, value })
}
