/** The messages of the wire, as types. docs/reference/protocol.md describes them. */
import type { BuiltInEvents, EventPayload, JsonObject } from './payloads.js'

export type * from './payloads.js'

export type Version = '1.0' | '1.2'

type EventsOf<Payloads> = {
  [Name in keyof Payloads]: EventPayload<Name, Payloads[Name]>
}[keyof Payloads]

/** Any event of a run, as a union on `event`. */
export type RunEvent<Data = unknown, Declared = Record<never, never>> =
  EventsOf<BuiltInEvents<Data>> | EventsOf<Declared>

export interface Envelope<Type extends string = string, Payload = JsonObject> {
  version: Version
  type: Type
  payload: Payload
}

export function envelope<Type extends string, Payload>(
  type: Type,
  payload: Payload,
  version: Version = '1.2',
): Envelope<Type, Payload> {
  return { version, type, payload }
}

/** The protocol version that a message's `version` field names, if it names one. */
export function readVersion(value: unknown): Version | undefined {
  if (value === '1.2' || value === 'v1.2') return '1.2'
  if (value === '1.0' || value === 'v1.0') return '1.0'
  return undefined
}
