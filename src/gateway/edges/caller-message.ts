/** Reads a caller's envelope, whichever way it came in. */
import { z } from 'zod'
import { failure, messageOf, PaperclipError, refusal } from '../../protocol/failures.js'
import { check } from '../../protocol/issues.js'
import { clip, describeDetails, findNonJson, isObject, own } from '../../protocol/json.js'
import {
  readVersion,
  type AnswerPayload,
  type CancelPayload,
  type Detail,
  type Envelope,
  type RequestPayload,
  type Version,
  type WatchPayload,
} from '../../protocol/messages.js'
import { checkShape, JsonLimitError } from '../../protocol/parse-json.js'
import * as schemas from '../../protocol/schemas.js'
import type { Caller } from '../runs/caller.js'
import { ENVELOPE } from '../runs/envelope.js'
import { redactScopeTokens } from '../runs/scope-tokens.js'

type CallerMessage =
  | Envelope<'request', RequestPayload>
  | Envelope<'cancel', CancelPayload>
  | Envelope<'answer', AnswerPayload>
  | Envelope<'watch', WatchPayload>
  | Envelope<'event', z.output<typeof schemas.eventV10>>

const PAYLOADS: Record<Version, Record<string, z.ZodType>> = {
  '1.0': { request: schemas.requestV10, event: schemas.eventV10 },
  '1.2': {
    request: z.compile(schemas.request),
    cancel: schemas.cancel,
    answer: schemas.answer,
    watch: schemas.watch,
  },
}

/** Text this short is cheap in any shape. Once parsed, its refusal can name the run and the place. */
const CHEAP_LENGTH = 256 * 1024

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The refusal of a message for its shape, which no more bytes could put right. */
export class PastLimit extends PaperclipError {}

export function parseJson(bytes: Uint8Array): unknown {
  try {
    const text = utf8.decode(bytes)
    if (text.length > CHEAP_LENGTH) checkShape(text)
    return JSON.parse(text)
  } catch (error) {
    throw unreadable(error)
  }
}

function unreadable(error: unknown): Error {
  return error instanceof JsonLimitError
    ? new PastLimit(failure('invalid_request', `The message is past a limit: ${error.message}.`))
    : refusal('invalid_request', `The message is not UTF-8 JSON: ${clip(messageOf(error))}.`)
}

/** Holds a message that is already parsed, as by the surrounding app, to the limits of JSON text. */
export function checkParsed(message: unknown): unknown {
  try {
    checkShape(JSON.stringify(message) ?? '')
  } catch (error) {
    // JSON.stringify overflows the stack on a value that is deep enough.
    refuseNonJson('message', message)
    throw unreadable(error)
  }
  return message
}

export function refuseNonJson(subject: string, value: unknown): void {
  const nonJson = findNonJson(value)
  if (nonJson) throw malformed(subject, [{ ...nonJson, path: clip(nonJson.path, 1000) }])
}

/** The version in which to reply to a message, whether or not the rest of it is valid. */
export function replyVersion(message: unknown): Version {
  return (isObject(message) && readVersion(message.version)) || '1.2'
}

export function malformed(subject: string, details: Detail[], advice = ''): Error {
  return refusal('invalid_request', `${describeDetails(subject, details)}.${advice}`, { details })
}

/** Throws the refusal that a malformed message earns. */
export function readCallerMessage(message: unknown, caller: Caller): CallerMessage {
  const given = isObject(message) ? message.version : undefined
  const version = readVersion(given)
  if (given !== undefined && !version) {
    const named = typeof given === 'object' ? '' : ` ${clip(JSON.stringify(given), 40)}`
    const advice = 'Send "1.0" or "1.2", as a string.'
    throw refusal('unsupported_version', `The version${named} is not supported. ${advice}`)
  }
  const form = check(ENVELOPE, message)
  if (form.details) throw malformed('message', form.details)
  refuseNonJson('message', message)

  const { type, payload } = form.value
  const schema = own(PAYLOADS[version!], type)
  if (!schema) {
    const types = Object.keys(PAYLOADS[version!]).join('", "')
    const text = `is "${clip(type, 40)}", but in version ${version} a caller may send only "${types}"`
    throw malformed('message', [{ path: '/type', message: text }])
  }
  const checked = check(schema, payload)
  if (checked.details) {
    const newer = schema === schemas.requestV10 && ('meta' in payload || 'paperclip_id' in payload)
    throw malformed(
      'payload',
      checked.details,
      newer ? ' Version 1.2 has meta and paperclip_id.' : '',
    )
  }
  return { version, type, payload: withoutScopeTokens(checked.value, caller) } as CallerMessage
}

/** An agent may pass its whole context on, and what it sends is stored and shown to the user. */
export function withoutScopeTokens<Value>(value: Value, caller: Caller): Value {
  return caller.parent ? (JSON.parse(redactScopeTokens(JSON.stringify(value))) as Value) : value
}
