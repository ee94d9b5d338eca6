import { errorPayload, failure, PaperclipError } from '../../protocol/failures.js'
import type { ErrorPayload } from '../../protocol/messages.js'
import type { Log } from '../log.js'
import { trace } from '../runs/traceback.js'

/** What a caller is told of an error that an edge caught. Its cause goes only to the log. */
export function toErrorPayload(log: Log, error: unknown, concerning?: string): ErrorPayload {
  const known = error instanceof PaperclipError
  const paperclip_id = (known && error.paperclip_id) || concerning
  const failed = known
    ? error.failure
    : failure('internal', 'The gateway failed. Its log has the cause, under the traceback_id.')
  const traced = trace(log, failed, known ? error.cause : error, { paperclip_id })
  return errorPayload(traced, { paperclip_id })
}
