/** Version 1.0: one `request`, and one `response` or a series of `event`s. */
import { isObject } from '../../../protocol/json.js'
import { envelope, type JsonObject } from '../../../protocol/messages.js'
import type { Callback } from '../backend.js'
import { Lost, type Result } from '../foreign/service.js'
import { reported, type Ending, type Form } from './form.js'

export const oneZero: Form = {
  callsBack: true,
  replyName: 'a 1.0 response',

  request: ({ agent_id, action, input, context, paperclip_id }) =>
    envelope('request', { agent_id, action, input, context: { ...context, paperclip_id } }, '1.0'),

  reply: ({ type, payload }) =>
    type === 'response' && isObject(payload) ? endingOf(payload) : undefined,

  line({ type, payload }, { paperclip_id }) {
    if (!isObject(payload)) return undefined
    const named =
      payload.paperclip_id ?? (isObject(payload.metadata) ? payload.metadata : {}).paperclip_id
    if ((named ?? paperclip_id) !== paperclip_id) return undefined
    if (type === 'response') return endingOf(payload)
    if (type !== 'event' || typeof payload.event !== 'string') return undefined
    const { event, payload: said = {}, seq } = payload
    if (isObject(said)) return { event, payload: said, seq } as Callback
    return new Lost({ how: 'garbled', what: 'sent an event whose payload is not an object' })
  },
}

/** Reads the payload of a `response` or of a `completed`. A result is judged by the run service. */
export function endingOf(payload: JsonObject): Ending {
  const { data, status, metadata } = payload
  if (status === 'error') return reported(isObject(metadata) ? metadata : {}, payload)
  return { data, status, metadata: metadata ?? undefined } as Result
}
