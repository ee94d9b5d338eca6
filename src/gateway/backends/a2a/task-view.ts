/** What is known of the remote task, from events and snapshots in any mix. */
import { TaskState, TaskStatus, type Message, type StreamResponse } from '@a2a-js/sdk'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import type { Job, Result } from '../foreign/service.js'
import type { Artifacts } from './artifacts.js'
import { failureOf } from './failures.js'
import { textOf } from './message.js'

const ENDS = [
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_FAILED,
  TaskState.TASK_STATE_CANCELED,
  TaskState.TASK_STATE_REJECTED,
]

const keyOf = ({ state, message, timestamp }: TaskStatus): string =>
  JSON.stringify([state, message ? [message.messageId, textOf(message.parts)] : timestamp])

export class TaskView {
  id = ''
  contextId = ''
  readonly #job: Job
  readonly #artifacts: Artifacts
  #status = TaskStatus.fromJSON({})
  /** A reply in place of a task. */
  #reply?: Message
  /** The question last answered. Snapshots go on showing it until the agent has moved on. */
  #answered?: string
  #progress?: string

  constructor(job: Job, artifacts: Artifacts) {
    this.#job = job
    this.#artifacts = artifacts
  }

  get isOver(): boolean {
    return this.#reply !== undefined || ENDS.includes(this.#status.state)
  }

  /** Whether nothing more will happen unless the gateway acts. */
  get isAtRest(): boolean {
    const needsLogin = this.#status.state === TaskState.TASK_STATE_AUTH_REQUIRED
    return this.isOver || needsLogin || this.question !== undefined
  }

  /** Whether the task still shows the question that was answered. */
  get awaitsAnswer(): boolean {
    return this.#answered === keyOf(this.#status)
  }

  get question(): string | undefined {
    const { state, message } = this.#status
    const asks = state === TaskState.TASK_STATE_INPUT_REQUIRED && !this.isOver && !this.awaitsAnswer
    return asks ? textOf(message?.parts) || 'The agent needs more input.' : undefined
  }

  /** A2A has no schema for an answer, but another Paperclip gateway gives one. */
  get schema(): JsonObject | undefined {
    const { question_id, schema }: JsonObject = this.#status.message?.metadata ?? {}
    return question_id && isObject(schema) ? schema : undefined
  }

  answered(): void {
    this.#answered = keyOf(this.#status)
  }

  hear({ payload }: StreamResponse): void {
    if (!payload) return
    this.id ||= payload.$case === 'task' ? payload.value.id : payload.value.taskId
    this.contextId ||= payload.value.contextId
    switch (payload.$case) {
      case 'message':
        return void (this.#reply = payload.value)
      case 'artifactUpdate':
        return this.#artifacts.update(payload.value)
      case 'statusUpdate':
        // An update is news, even if it asks the same again.
        this.#answered = undefined
        return this.#reach(payload.value.status)
      case 'task':
        this.#reach(payload.value.status)
        return this.#artifacts.restore(payload.value.artifacts)
    }
  }

  /** The result of a task at rest. Throws if it failed. */
  result(): Result {
    const failure = failureOf(this.#status)
    if (failure) throw failure
    const ids = { context_id: this.contextId || undefined, task_id: this.id || undefined }
    return this.#artifacts.finish(this.#reply ?? this.#status.message, ids)
  }

  #reach(status: TaskStatus | undefined): void {
    if (!status) return
    this.#status = status
    const message = textOf(status.message?.parts)
    const { TASK_STATE_WORKING, TASK_STATE_SUBMITTED } = TaskState
    const isBusy =
      status.state === TASK_STATE_WORKING || (status.state === TASK_STATE_SUBMITTED && message)
    if (!isBusy || message === this.#progress) return
    this.#progress = message
    this.#job.emit('progress', { message: message || undefined })
  }
}
