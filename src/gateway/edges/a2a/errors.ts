import {
  A2AError,
  JsonRpcUnsupportedOperationError,
  RequestMalformedError,
  TaskNotFoundError,
} from '@a2a-js/sdk/errors'
import { httpStatusOf } from '../../../protocol/failures.js'
import type { Call } from '../http/call.js'
import { toErrorPayload } from '../refusals.js'

/** JSON-RPC leaves this code to the server. A2A has none for a caller who lacks a right. */
const REFUSED = -32000

/**
 * What an A2A client is told of an error. The SDK would pass on the message of any error at all, so
 * each goes through here first. A failure that A2A leaves to HTTP also sets the response's status.
 */
export function toA2aError({ site, response, paperclip_id }: Call, error: unknown): A2AError {
  if (error instanceof A2AError) return error
  const failure = toErrorPayload(site.log, error, paperclip_id).metadata
  const { code, traceback_id = '' } = failure
  const options = { message: failure.error, metadata: { code, traceback_id } }
  if (code === 'unknown_run') return new TaskNotFoundError(options)

  const status = httpStatusOf(code)
  const denied = status === 401 || status === 403
  if (!denied && status < 500) return new RequestMalformedError(options)
  response.statusCode = status
  if (!denied) return new A2AError(options)
  return new JsonRpcUnsupportedOperationError({ ...options, envelopeCode: REFUSED })
}
