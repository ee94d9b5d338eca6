/** `run.open` and `run.save`, through the gateway that holds the attempt. */
import { setMaxListeners } from 'node:events'
import { httpFileStore } from '../client/files/http.js'
import type { FileStore } from '../client/files/types.js'
import { checkReference } from '../client/files/uploads.js'
import { connect } from '../client/http/connection.js'
import { PaperclipError } from '../protocol/failures.js'
import type { FileReference } from '../protocol/file-reference.js'
import { clip } from '../protocol/json.js'
import { GRACE_MS } from '../protocol/limits.js'
import { AgentError } from './agent-error.js'
import type { ParentAttempt } from './child.js'
import { gatewayOptions } from './children.js'
import { toUpload } from './file-body.js'
import type { FileBody, SaveOptions } from './run.js'

export type FileHost = ParentAttempt & { readonly signal: AbortSignal }

function storeOf(host: FileHost): FileStore {
  if (host.standIn) return host.standIn.files
  // Each transfer listens while it lasts, and a handler may have many at once.
  setMaxListeners(0, host.signal)
  const connection = connect({ ...gatewayOptions(host), reconnect_timeout_ms: GRACE_MS })
  // A client soon gives up on a gateway that it has never reached. This one is known to exist.
  connection.reached()
  return httpFileStore(connection)
}

export const openFile = (host: FileHost, file: FileReference): Promise<Response> =>
  host.whileLive(async () => {
    try {
      checkReference(file)
      return await storeOf(host).get(file, host.signal)
    } catch (error) {
      throw fileError(error, file?.name, 'opened')
    }
  })

export const saveFile = (
  host: FileHost,
  name: string,
  body: FileBody,
  options?: SaveOptions,
): Promise<FileReference> =>
  host.whileLive(async () => {
    const upload = toUpload(name, body, options)
    try {
      return await storeOf(host).put(upload, { signal: host.signal })
    } catch (error) {
      throw fileError(error, name, 'saved')
    }
  })

/** Says what callers may know: the client's own messages name the gateway's internal address. */
function fileError(error: unknown, name: unknown, verb: string): unknown {
  if (!(error instanceof PaperclipError)) return error
  const { code, kind, message, cause, failure } = error
  const subject = `The file "${clip(String(name))}"`
  if (code === 'unknown_run') {
    const gone = `${subject} is gone, or is not one of this run's. Upload it again.`
    return new AgentError(gone, { code: 'invalid_payload' })
  }
  // What the handler's own stream threw is the handler's to catch.
  if (code === 'invalid_request' && cause !== undefined) return cause
  const why = kind === 'network' ? 'The gateway could not be reached.' : message
  return new AgentError(`${subject} could not be ${verb}. ${why}`, {
    code: code === 'too_large' ? code : undefined,
    retryable: failure.retryable,
    cause: kind === 'network' ? error : undefined,
  })
}
