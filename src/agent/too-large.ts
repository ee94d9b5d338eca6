import { failure } from '../protocol/failures.js'
import type { Failure } from '../protocol/messages.js'
import type { Settings } from './outbox.js'

export function tooLarge({ maxMessageBytes }: Settings): Failure {
  const error = `The message is larger than the agent's max_message_bytes (${maxMessageBytes}). Send less, or raise that limit.`
  return failure('too_large', error)
}
