/** The messages that an agent reads. They are open: a newer gateway may send more fields. */
import { z } from 'zod'
import { listOf } from '../protocol/collections.js'
import { clip } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { openObject, stepRecord } from '../protocol/schemas.js'

export const address = z.object({
  paperclip_id: z.string().min(1).max(128),
  attempt: z.int().min(1).default(1),
})
const durable = z.object({
  connection_id: z.string(),
  records: z.int().min(0),
  key_seed: z.string(),
  now: z.int(),
})
export const request = address.extend({
  paperclip_id: address.shape.paperclip_id.default(newPaperclipId),
  agent_id: z.string().optional(),
  action: z.string(),
  input: openObject.default(() => ({})),
  context: openObject.default(() => ({})),
  resume_after: z.int().min(0).optional(),
  epoch: z.int().min(0).default(0),
  durable: durable.optional(),
})

export const park = z.object({ connection_id: z.string() })
export const steps = park.extend({ after: z.int().min(0), records: listOf(stepRecord) })
export const stored = z.object({
  process_id: z.string().optional(),
  acks: listOf(park.extend({ seq: z.int().min(0) })),
})

export type Address = z.output<typeof address>
export type Durable = z.output<typeof durable>
export type Request = z.output<typeof request>

export const keyOf = ({ paperclip_id, attempt }: Address): string => `${paperclip_id}/${attempt}`

/** Where to send the refusal of a request, however malformed. */
export function replyAddress({ paperclip_id, attempt }: JsonObject): Address {
  return {
    paperclip_id: typeof paperclip_id === 'string' ? clip(paperclip_id) : '',
    attempt: address.shape.attempt.safeParse(attempt).data ?? 1,
  }
}
