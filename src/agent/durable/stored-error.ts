/** A step's failure as the log keeps it, and the error that every pass rebuilds from that. */
import { failure, PaperclipError } from '../../protocol/failures.js'
import { clip, isObject } from '../../protocol/json.js'
import type { Failure, JsonObject } from '../../protocol/messages.js'
import { AgentError, ChildError } from '../agent-error.js'

interface StoredError {
  class?: 'AgentError' | 'PaperclipError'
  failure?: Failure
  paperclip_id?: string
  name?: string
  message?: string
  code?: string | number
}

/** JSON may take six bytes for a character, and the message is stored twice. */
const BYTES_PER_CHARACTER = 12

/** Shortens what would not fit in `maxBytes`. */
export function toStored(error: unknown, maxBytes: number): JsonObject {
  const whole = JSON.stringify(describe(error, Infinity))
  if (Buffer.byteLength(whole) <= maxBytes) return JSON.parse(whole) as JsonObject
  const length = Math.floor(maxBytes / 2 / BYTES_PER_CHARACTER)
  return JSON.parse(JSON.stringify(describe(error, length))) as JsonObject
}

function describe(error: unknown, length: number): StoredError {
  const fields: JsonObject = isObject(error) ? error : { message: String(error) }
  const { name, code, message } = fields
  const plain = {
    name: typeof name === 'string' ? clip(name) : 'Error',
    message: typeof message === 'string' ? clip(message, length) : 'The step failed.',
    code: typeof code === 'string' ? clip(code) : Number.isInteger(code) ? Number(code) : undefined,
  }
  if (!(error instanceof AgentError || error instanceof PaperclipError)) return plain
  const details = length === Infinity ? error.failure.details : undefined
  const failed = { ...error.failure, error: clip(error.failure.error, length), details }
  if (error instanceof AgentError) return { ...plain, class: 'AgentError', failure: failed }
  return { ...plain, class: 'PaperclipError', failure: failed, paperclip_id: error.paperclip_id }
}

/** `original` is there in the pass in which the step failed, for the log. */
export function rebuildError(stored: StoredError = {}, original?: unknown): Error {
  const { failure: failed, paperclip_id, name = 'Error', message, code } = stored
  if (!failed) {
    const error = new Error(message, original === undefined ? {} : { cause: original })
    return Object.assign(error, { name }, code === undefined ? {} : { code })
  }
  const { cause } = (original ?? {}) as Error
  const options = cause === undefined ? {} : { cause }
  if (stored.class === 'PaperclipError') {
    return new PaperclipError(failed, { paperclip_id, ...options })
  }
  return new AgentError(failed.error, { ...failed, ...options })
}

/** The gateway's own record, of a child that was deleted, has only a code and a message. */
export function rebuildChildError(callee: string, stored: StoredError = {}): ChildError {
  const { failure: failed = failure('cancelled', String(stored.message)), paperclip_id } = stored
  return new ChildError(callee, new PaperclipError(failed, { paperclip_id }))
}
