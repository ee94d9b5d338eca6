import { PaperclipError, type Failure } from 'paperclip-protocol'

const NO_ANSWER = 'The agent is not answering. Try again in a moment.'
const OUR_FAULT = 'Something went wrong on the server. Try again.'
const TOO_LARGE = 'This is too large to send. Try a smaller part of it.'

const BY_CODE: Record<string, string> = {
  network_error: 'The server could not be reached. Try again when it is back.',
  agent_unreachable: NO_ANSWER,
  handshake_timeout: NO_ANSWER,
  interrupted: NO_ANSWER,
  tool_unavailable: 'This agent is not running. Start the demo again.',
  timeout: 'This took too long, so it was stopped. Try again.',
  overloaded: 'The server is busy. Try again in a moment.',
  too_large: TOO_LARGE,
  cancelled: 'It was stopped.',
  conflict: 'This was changed somewhere else first. Look again, then try again.',
  internal: OUR_FAULT,
  invalid_output: OUR_FAULT,
  invalid_execution_flow: OUR_FAULT,
}

/**
 * A failure, in words for whoever uses the page. The gateway writes its messages for a developer,
 * and the console shows them. These agents write theirs for a user, so those are kept.
 */
export function explain(cause: Failure | Error): string {
  if (cause instanceof PaperclipError) return explain(cause.failure)
  if (cause instanceof Error) return cause.message
  // A REST service's refusal has only its status.
  if (cause.code === 'rejected' && cause.error.includes('HTTP 413')) return TOO_LARGE
  const [detail] = cause.code === 'invalid_payload' ? (cause.details ?? []) : []
  if (!detail) return BY_CODE[cause.code] ?? cause.error

  // The input broke the agent's contract.
  const limit = Number(/more than (\d+) characters/.exec(detail.message)?.[1])
  if (limit) return `The text is too long. Shorten it to ${limit.toLocaleString('en')} characters.`
  if (detail.path.endsWith('/type')) return 'This kind of file cannot be read. Choose another.'
  return 'This cannot be sent as it is. Change it, then try again.'
}
