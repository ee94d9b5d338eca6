import type { JsonObject, RequestMeta } from '../protocol/messages.js'

export interface CallOptions extends Omit<RequestMeta, 'start_at'> {
  /** The run is parked until then, up to a year ahead. Text must name its zone. */
  start_at?: Date | string
  /** The idempotency key: the same call under the same id joins the existing run. */
  paperclip_id?: string
  /** Laid over the client's own context. */
  context?: JsonObject
  /** Aborting cancels the run. */
  signal?: AbortSignal
}
