import type { JsonObject, RequestMeta } from '../protocol/messages.js'

export interface CallOptions extends RequestMeta {
  /** The idempotency key: the same call under the same id joins the existing run. */
  paperclip_id?: string
  /** Laid over the client's own context. */
  context?: JsonObject
  /** Aborting cancels the run. */
  signal?: AbortSignal
}
