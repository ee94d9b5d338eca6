/** From a task's end, or the SDK's error, to a failure. The agent's words go only to the log. */
import { TaskState, type TaskStatus } from '@a2a-js/sdk'
import { A2AError } from '@a2a-js/sdk/errors'
import { messageOf } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { AgentFailure } from '../../../protocol/messages.js'
import { Lost, Reported } from '../foreign/service.js'
import { textOf } from './message.js'

const MAX_CAUSE = 4_000

const FAILURES: Partial<Record<TaskState, AgentFailure>> = {
  [TaskState.TASK_STATE_FAILED]: { code: 'agent_error', error: "The agent's task failed." },
  [TaskState.TASK_STATE_REJECTED]: { code: 'rejected', error: 'The agent declined the task.' },
  [TaskState.TASK_STATE_AUTH_REQUIRED]: {
    code: 'rejected',
    error: 'The agent needs an authorization that the gateway cannot give. Check its headers.',
  },
  [TaskState.TASK_STATE_CANCELED]: {
    code: 'interrupted',
    error: "The task was cancelled on the agent's side.",
    retryable: true,
  },
}

export function failureOf({ state, message }: TaskStatus): Reported | undefined {
  const failure = FAILURES[state]
  return failure && new Reported(failure, clip(textOf(message?.parts), MAX_CAUSE))
}

export function lostBy(error: unknown): Lost {
  if (error instanceof Lost) return error
  const cause = clip(messageOf(error), MAX_CAUSE)
  // The SDK wraps an error that comes inside a stream.
  const said = [error, (error as Error).cause].find((one) => one instanceof A2AError)
  if (!said) return new Lost({ how: 'garbled', what: 'sent a reply that is not A2A', cause })
  // After these the work may have run. A reason is the SDK's word, never the agent's own text.
  if (said.reason === 'INTERNAL_ERROR' || said.reason === 'INVALID_AGENT_RESPONSE') {
    return new Lost({ how: 'errored', what: 'answered with an error', cause })
  }
  return new Lost({ how: 'refused', what: `answered with ${said.reason}`, cause })
}

/** Whether the same question, put later, may get an answer. */
export const mayPass = ({ closure }: Lost): boolean =>
  closure.retry_after_ms !== undefined || !['refused', 'garbled'].includes(closure.how)

/** Once a task exists, no failure may say that nothing ran: the message would be sent again. */
export const afterStart = (lost: Lost, what: string): Lost =>
  lost.closure.how === 'garbled' ? lost : new Lost({ how: 'broken', what, cause: lost.message })
