/** Refusals of a request for one field. Each `path` is a JSON Pointer. */
import { refusal, type PaperclipError } from '../../../protocol/failures.js'

export const badPayload = (path: string, message: string): PaperclipError =>
  refusal('invalid_request', `payload${path} ${message}.`, { details: [{ path, message }] })

export const badInput = (path: string, message: string): PaperclipError =>
  refusal('invalid_payload', `input${path} ${message}.`, { details: [{ path, message }] })
