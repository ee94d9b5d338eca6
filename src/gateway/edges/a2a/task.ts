/** A run's journal, read as an A2A task. */
import {
  Artifact,
  Message,
  TaskState,
  type StreamResponse,
  type Task,
  type TaskStatus,
} from '@a2a-js/sdk'
import { isEnding } from '../../../protocol/flow.js'
import { fold, initialSummary, openQuestion, type Summary } from '../../../protocol/fold.js'
import { isObject } from '../../../protocol/json.js'
import type {
  Question,
  ResultPayload,
  RunEvent,
  RunSnapshot,
  RunStatus,
} from '../../../protocol/messages.js'
import type { Entry } from '../../runs/run.js'
import { FOR_A_SUPERVISOR, sleepingUntil } from '../questions.js'
import { toolPart } from './tool-calls.js'

export const STATES: Record<RunStatus, TaskState> = {
  queued: TaskState.TASK_STATE_SUBMITTED,
  running: TaskState.TASK_STATE_WORKING,
  input_required: TaskState.TASK_STATE_INPUT_REQUIRED,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
}

const textArtifact = (text: string): Artifact =>
  Artifact.fromJSON({ artifactId: 'text', name: 'text', parts: [{ text }] })

/** The text that was streamed, unless the result has a text of its own. */
function textOf(summary: Summary): string {
  const data = summary.status === 'completed' ? summary.data : undefined
  const text = isObject(data) ? data.text : data
  return typeof text === 'string' ? text : summary.text
}

/** Gives both a task and the updates to it, so a stream and a later read agree. */
export class TaskReading {
  readonly id: string
  readonly contextId: string
  /** The last event that has been read. */
  seq: number
  /** The last question that was answered, whose answer may be sent again. */
  answered?: Question
  status: TaskStatus
  readonly #skill: string
  #summary: Summary
  #result?: Artifact
  /** The tool calls and results since the last retry. */
  #history: Message[] = []

  constructor(run: RunSnapshot, after = 0) {
    this.id = run.paperclip_id
    this.contextId = run.session_id ?? run.paperclip_id
    this.seq = after
    this.status = { state: STATES.queued, message: undefined, timestamp: run.created_at }
    this.#skill = run.action
    this.#summary = initialSummary(this.id)
  }

  /** The open question, unless it is for a supervisor. */
  get question(): Question | undefined {
    const open = openQuestion(this.#summary)
    return open?.scope ? undefined : open
  }

  /** With at most the last `historyLength` messages of its history. */
  task(historyLength = Infinity): Task {
    const { id, contextId, status } = this
    const text = textOf(this.#summary)
    const artifacts = text ? [textArtifact(text)] : []
    if (this.#result) artifacts.push(this.#result)
    const history = historyLength > 0 ? this.#history.slice(-historyLength) : []
    const { usage } = this.#summary
    const metadata = { skill: this.#skill, ...(usage && { usage }) }
    return { id, contextId, status, artifacts, history, metadata }
  }

  /** Takes in the next event, and gives what a stream says of it. */
  read(entry: Entry): StreamResponse[] {
    const event = JSON.parse(entry.json) as RunEvent
    this.seq = entry.seq
    if (event.event === 'delta' && event.payload.channel === 'reasoning') return []
    const before = this.#summary
    this.#summary = fold(before, event)
    switch (event.event) {
      case 'queued': {
        const { wake_at } = event.payload
        return wake_at ? [this.#become('queued', event, sleepingUntil(wake_at))] : []
      }
      case 'started':
      case 'paperclip_question_closed':
        return [this.#become('running', event)]
      case 'answered':
        this.answered = openQuestion(before)
        return [this.#become('running', event)]
      case 'progress': {
        // While a question is open, it must stay the task's status.
        if (this.question) return []
        const { message, percent } = event.payload
        const text = message ?? (percent === undefined ? undefined : `${percent}%`)
        return [this.#become('running', event, text, { percent })]
      }
      case 'delta': {
        const { text } = event.payload
        return text ? [this.#update(textArtifact(text), { append: before.text !== '' })] : []
      }
      case 'paperclip_tool': {
        const message = this.#message(event, toolPart(event.payload))
        this.#history.push(message)
        return this.question ? [] : [this.#enter('running', event, message)]
      }
      case 'input_required': {
        const { question, question_id, schema, scope } = event.payload
        if (scope) return [this.#become('running', event, FOR_A_SUPERVISOR)]
        return [this.#become('input_required', event, question, { question_id, schema })]
      }
      case 'retrying': {
        this.#history = []
        // A2A cannot take an artifact back, but an update that does not append replaces it.
        const withdrawal = before.text ? [this.#update(textArtifact(''), {})] : []
        return [...withdrawal, this.#become('queued', event, 'Trying again.')]
      }
      case 'completed': {
        const partial = event.payload.status === 'partial' ? 'This result is partial.' : undefined
        return [...this.#finish(event.payload), this.#become('completed', event, partial)]
      }
      case 'failed': {
        const { error, code, retryable, traceback_id, details } = event.payload
        const text = `${error} (${code}, traceback_id ${traceback_id})`
        return [this.#become('failed', event, text, { code, retryable, traceback_id, details })]
      }
      case 'cancelled':
        return [this.#become('cancelled', event, event.payload.reason)]
      default:
        return []
    }
  }

  #become(status: RunStatus, event: RunEvent, text?: string, metadata?: object): StreamResponse {
    return this.#enter(status, event, text ? this.#message(event, { text }, metadata) : undefined)
  }

  #enter(status: RunStatus, { timestamp }: RunEvent, message?: Message): StreamResponse {
    this.status = { state: STATES[status], message, timestamp }
    const { usage } = this.#summary
    const metadata = usage && isEnding(status) ? { usage } : undefined
    const value = { taskId: this.id, contextId: this.contextId, status: this.status, metadata }
    return { payload: { $case: 'statusUpdate', value } }
  }

  #message({ seq }: RunEvent, part: object, metadata?: object): Message {
    const ids = { taskId: this.id, contextId: this.contextId, messageId: `${this.id}:${seq}` }
    return Message.fromJSON({ ...ids, role: 'ROLE_AGENT', parts: [part], metadata })
  }

  #finish({ status, data, metadata }: ResultPayload): StreamResponse[] {
    const updates: StreamResponse[] = []
    const streamed = this.#summary.text
    const text = textOf(this.#summary)
    if (text || streamed) {
      const append = text === streamed
      updates.push(this.#update(textArtifact(append ? '' : text), { append, lastChunk: true }))
    }
    // A part cannot hold null.
    if (data === null || data === undefined) return updates
    // A client has these from the task and the card.
    const { paperclip_id, agent_version, execution_time_ms, ...further } = metadata
    this.#result = Artifact.fromJSON({
      artifactId: 'result',
      name: 'result',
      parts: [{ data, mediaType: 'application/json' }],
      metadata: { ...further, status },
    })
    return [...updates, this.#update(this.#result, { lastChunk: true })]
  }

  #update(artifact: Artifact, { append = false, lastChunk = false }): StreamResponse {
    const { id: taskId, contextId } = this
    const value = { taskId, contextId, artifact, append, lastChunk, metadata: undefined }
    return { payload: { $case: 'artifactUpdate', value } }
  }
}
