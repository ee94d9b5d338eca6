/** What the errors of a provider and of the AI SDK mean. Their own words go only to the log. */
import { messageOf } from '../../protocol/failures.js'
import { clip, isObject } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import { AgentError, type AgentErrorOptions } from '../agent-error.js'

const FIRST_RETRY_MS = 2_000
const MAX_RETRY_AFTER_MS = 60_000

const TOO_LONG =
  /context[ _](length|size|window)|(prompt|input) is too long|too many tokens|maximum number of tokens/i
const NO_QUOTA = /insufficient_quota/

const HINTS: Record<number, string> = {
  401: 'Check its API key.',
  402: "Check its account's balance.",
  403: 'Check its API key.',
  404: "Check its address and the model's name.",
}

/** The AI SDK's errors for messages that it, or a provider's package, cannot send. */
const BAD_MESSAGES = /^AI_(InvalidPrompt|InvalidDataContent|InvalidMessageRole|MissingToolResults)/

const fieldsOf = (error: unknown): JsonObject => (isObject(error) ? error : {})

/** An error in the middle of a stream is often the provider's own object. */
function wordsOf(error: unknown): string {
  const { responseBody = '', message = error, code = '', type = '' } = fieldsOf(error)
  return [message, code, type, responseBody].join(' ').trim()
}

/** Undefined if trying again will not help. */
export function retryDelayMs(error: unknown, retries: number): number | undefined {
  const { isRetryable, responseHeaders, cause } = fieldsOf(error)
  const words = wordsOf(error)
  if (isRetryable !== true || NO_QUOTA.test(words) || TOO_LONG.test(words)) return undefined
  const headers = fieldsOf(responseHeaders ?? fieldsOf(cause).responseHeaders)
  const asked = Number(headers['retry-after-ms'] ?? Number(headers['retry-after']) * 1000)
  return asked >= 0 && asked <= MAX_RETRY_AFTER_MS ? asked : FIRST_RETRY_MS * 2 ** retries
}

export const abortedFailure = (): AgentError =>
  new AgentError("The reply was cut short by the handler's timeout or abortSignal.", {
    code: 'timeout',
    retryable: true,
  })

/** `files` are the names of the files in the newest message. */
export function modelFailure(
  error: unknown,
  signal?: AbortSignal,
  files: string[] = [],
): AgentError {
  if (error instanceof AgentError) return error
  if (signal?.aborted) return abortedFailure()
  const { statusCode, name, isRetryable } = fieldsOf(error)
  const status = typeof statusCode === 'number' && statusCode >= 400 ? statusCode : undefined
  const words = wordsOf(error)
  // The error itself holds the whole request, and so the conversation.
  const fail = (message: string, options?: AgentErrorOptions) =>
    new AgentError(message, { ...options, cause: clip(words, 4_000) })

  if (status === 413 || (status !== 429 && TOO_LONG.test(words))) {
    return fail(
      "The messages are too long for the model. Send less, start a new conversation, or lower the agent's history_turns.",
      { code: 'invalid_payload' },
    )
  }
  if (status === 400 || status === 422 || name === 'AI_UnsupportedFunctionalityError') {
    const how = status ? ` (HTTP ${status})` : ''
    const advice = files.length
      ? `It may not take ${clip(files.join(' or '))}: try another type of file, or paste the text.`
      : "If the messages are too long, lower the agent's history_turns."
    return fail(
      `The model's provider refused the request${how}. The agent's log has its reason. ${advice}`,
      { code: 'invalid_payload' },
    )
  }
  if (NO_QUOTA.test(words))
    return fail("The model's quota is used up. Check its account's billing.")
  if (name === 'AI_LoadAPIKeyError') return fail("The model's provider has no API key. Set one.")
  if (!status) {
    return fail('The model could not be reached, or broke off its reply.', { retryable: true })
  }
  const retryable = isRetryable === true || status === 429 || status >= 500
  const hint = HINTS[status] ?? (retryable ? 'Try again later.' : "The agent's log has its reason.")
  return fail(`The model's provider answered HTTP ${status}. ${hint}`, { retryable })
}

/** For what `streamText` throws, which may be a model's failure or come from the user's own code. */
export function loopFailure(error: unknown): unknown {
  const name = String(fieldsOf(error).name)
  const options = { cause: clip(messageOf(error), 4_000) }
  if (BAD_MESSAGES.test(name)) {
    const message = `The messages cannot be sent to a model (${name}). Give each tool call its result, and use the roles user, assistant and tool.`
    return new AgentError(message, { ...options, code: 'invalid_payload' })
  }
  if (name === 'AI_NoObjectGeneratedError' || name === 'AI_NoOutputGeneratedError') {
    const message = 'The model did not write the output that it was asked for.'
    return new AgentError(message, { ...options, code: 'invalid_output', retryable: true })
  }
  return error
}
