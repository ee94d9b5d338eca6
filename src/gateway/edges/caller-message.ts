/** Reads a caller's envelope, whichever way it came in. */
import { z } from 'zod'
import { messageOf, refusal } from '../../protocol/failures.js'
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
import * as schemas from '../../protocol/schemas.js'
import type { Caller } from '../runs/caller.js'
import { ENVELOPE } from '../runs/envelope.js'
import { redactScopeTokens } from '../runs/scope-tokens.js'

export type CallerMessage =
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

const utf8 = new TextDecoder('utf-8', { fatal: true })

export function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(utf8.decode(bytes))
  } catch (error) {
    throw refusal('invalid_request', `The message is not UTF-8 JSON: ${clip(messageOf(error))}.`)
  }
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
  const nonJson = findNonJson(message)
  if (nonJson) throw malformed('message', [{ ...nonJson, path: clip(nonJson.path, 1000) }])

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
