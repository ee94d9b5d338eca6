import { failure } from '../protocol/failures.js'
import type { Failure } from '../protocol/messages.js'

/** What became of a message, for the transport to pass on in its own way. */
export type Receipt =
  /** The reply goes through the connection. */
  | { type: 'stream' }
  | { type: 'contract'; line: string }
  | { type: 'delivered' }
  | { type: 'refused'; failure: Failure }

export function invalid(error: string): Receipt {
  return { type: 'refused', failure: failure('invalid_request', error) }
}
