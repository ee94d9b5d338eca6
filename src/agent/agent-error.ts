import { failure, PaperclipError, type FailureOptions } from '../protocol/failures.js'
import { check } from '../protocol/issues.js'
import { describeDetails } from '../protocol/json.js'
import type { Failure } from '../protocol/messages.js'
import { agentFailure } from '../protocol/schemas.js'

export interface AgentErrorOptions extends FailureOptions {
  /** `agent_error` unless given. */
  code?: string
  /** Written to stderr, and never shown to callers. */
  cause?: unknown
}

/** A failure whose message is meant for callers. They see nothing of any other error. */
export class AgentError extends Error {
  override readonly name: string = 'AgentError'
  readonly code: string
  readonly failure: Failure

  constructor(message: string, options: AgentErrorOptions = {}) {
    super(message, options)
    const { code = 'agent_error', retry_strategy, details } = options
    const retryable = options.retryable ?? retry_strategy?.type === 'exponential_backoff'
    this.code = code
    this.failure = {
      ...failure('agent_error', this.message, { retryable, retry_strategy, details }),
      code,
    }
    const checked = check(agentFailure, this.failure)
    if (checked.details) {
      throw new TypeError(`AgentError: ${describeDetails('options', checked.details)}.`, options)
    }
  }
}

/** For a handler that breaks a rule. */
export const misuse = (message: string): AgentError =>
  new AgentError(message, { code: 'invalid_execution_flow' })

export const abortError = (reason: string): Error => new DOMException(reason, 'AbortError')

/** How `run.call` rejects: with the child's own failure. */
export class ChildError extends PaperclipError {
  /** The agent and the action. */
  readonly callee: string

  constructor(callee: string, { failure: failed, paperclip_id, cause }: PaperclipError) {
    super(failed, { paperclip_id, cause })
    this.callee = callee
  }
}

/** What callers may know of `error`. The rest goes to stderr, under the run's id. */
export function reportFailure(error: unknown, paperclip_id: string, action: string): Failure {
  const deliberate = error instanceof AgentError
  if (!deliberate || error.cause !== undefined) {
    console.error('Run %s of "%s" failed:', paperclip_id, action, error)
  }
  if (deliberate) return error.failure
  if (error instanceof ChildError) {
    return failure('agent_error', describeChild(error), { retryable: error.failure.retryable })
  }
  return failure('agent_error', `The agent failed. Its log has the cause, under ${paperclip_id}.`)
}

/** Logs what a tool has thrown, and gives the message that callers may see. */
export function reportToolFailure(error: unknown, paperclip_id: string, tool: string): string {
  const deliberate = error instanceof AgentError
  if (!deliberate || error.cause !== undefined) {
    console.error('The tool "%s" of run %s failed:', tool, paperclip_id, error)
  }
  if (deliberate) return error.message
  if (error instanceof ChildError) return describeChild(error)
  return `The tool failed. The agent's log has the cause, under ${paperclip_id}.`
}

function describeChild({ kind, message, callee, code }: ChildError): string {
  // The client's own message has the gateway's internal address in it.
  const why = kind === 'network' ? 'The gateway could not be reached.' : message
  return `The call to ${callee} failed (${code}): ${why}`
}
