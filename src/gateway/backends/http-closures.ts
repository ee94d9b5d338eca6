/** What an HTTP status or error means for an attempt, whatever the kind of agent. */
import { messageOf } from '../../protocol/failures.js'
import { clip } from '../../protocol/json.js'
import { UnreadableReply, type Reply } from '../outgoing-http/index.js'
import { retryAfterMs } from '../outgoing-http/retry-after.js'
import type { Closure } from './backend.js'

export const MAX_ERROR_BODY = 4_000

/** The statuses that say "nothing ran; come back later". After a 408 the request had not arrived. */
export const BUSY = [408, 429]

/** For a status other than 2xx. After a 4xx nothing ran, and after any other the work may have. */
export function closureByStatus(
  { statusCode, headers }: Pick<Reply, 'statusCode' | 'headers'>,
  text: string,
  busy = BUSY,
): Closure {
  const isBusy = busy.includes(statusCode)
  return {
    how: isBusy || (statusCode >= 400 && statusCode < 500) ? 'refused' : 'errored',
    what: `answered with HTTP ${statusCode}`,
    cause: clip(text, MAX_ERROR_BODY),
    status: statusCode,
    retry_after_ms: isBusy || statusCode === 503 ? retryAfterMs(headers['retry-after']) : undefined,
  }
}

/** `sent` says whether any of the request may have left. */
export function closureByError(error: unknown, sent: boolean): Closure {
  if (error instanceof UnreadableReply) {
    return { how: 'garbled', what: error.message, cause: messageOf(error.cause ?? error) }
  }
  const cause = messageOf(error) || (error as NodeJS.ErrnoException).code
  return sent
    ? { how: 'broken', what: 'lost its connection', cause }
    : { how: 'unsent', what: 'cannot be reached', cause }
}
