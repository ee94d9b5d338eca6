/** What is particular to one older form of the protocol, whatever carries it. */
import type { z } from 'zod'
import { clip } from '../../../protocol/json.js'
import type { AgentFailure, AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import { agentFailure } from '../../../protocol/schemas.js'
import type { Callback } from '../backend.js'
import { Reported, type Lost, type Result } from '../foreign/service.js'
import { hasMoreParts } from '../json-replies.js'

/** A field with more parts is left out unread, as Zod would list the faults of them all. */
const MAX_FIELD_PARTS = 10_000

/** How an agent's work on one request ended. */
export type Ending = Result | Reported | Lost

export interface Form {
  /** Whether the agent may POST its events to the gateway. */
  callsBack: boolean
  /** Completes "… is not", for a reply that `reply` does not recognise. */
  replyName: string
  request(request: AgentRequestPayload): object
  /** Reads the body of an HTTP reply. Gives nothing if it is not of this form. */
  reply(body: JsonObject): Ending | undefined
  /** Reads a child's line. Gives nothing if it is not of this form, or names another request. */
  line(line: JsonObject, request: AgentRequestPayload): Callback | Ending | undefined
}

/** A failure with those of its fields that are well formed, so that one slip loses no message. */
export function reported(said: JsonObject, raw: unknown): Reported {
  const given: JsonObject = {
    ...said,
    code: typeof said.code === 'number' ? String(said.code) : said.code,
  }
  const fields = Object.entries<z.ZodType>(agentFailure.shape).flatMap(([key, schema]) => {
    if (hasMoreParts(given[key], MAX_FIELD_PARTS)) return []
    const { data } = schema.safeParse(given[key])
    return data === undefined || data === '' ? [] : [[key, data] as const]
  })
  const failure: AgentFailure = {
    error: 'The agent failed, and gave no reason.',
    ...Object.fromEntries(fields),
  }
  return new Reported(failure, clip(JSON.stringify(raw), 4_000))
}
