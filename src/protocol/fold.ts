/** What a run's events add up to: its status, text, reasoning, progress, open question and result. */
import { isEnding } from './flow.js'
import type { Failure, Progress, Question, ResponseMetadata, RunEvent } from './messages.js'

export interface Streamed {
  readonly paperclip_id: string
  /** From 1. `progress`, `text` and `reasoning` are those since the last retry. */
  readonly attempt: number
  readonly progress: Progress
  readonly text: string
  readonly reasoning: string
}

type Stage<Data> = Readonly<
  | { status: 'handshaking' }
  | { status: 'queued'; /** The run sleeps until then. */ wake_at?: string }
  | { status: 'running' }
  | { status: 'input_required'; question: Question }
  | { status: 'completed'; partial: false; data: Data; metadata: ResponseMetadata }
  | { status: 'completed'; partial: true; data: Partial<Data>; metadata: ResponseMetadata }
  | { status: 'failed'; failure: Failure }
  | { status: 'cancelled'; reason?: string }
>

/** A run's state without its list of events. */
export type Summary<Data = unknown> = Streamed & Stage<Data>

export function initialSummary(paperclip_id: string): Summary {
  return { paperclip_id, status: 'handshaking', attempt: 1, progress: {}, text: '', reasoning: '' }
}

/** Moves to another stage, leaving behind the fields of the last one. */
export function enter(summary: Summary, stage: Stage<unknown>): Summary {
  const { paperclip_id, attempt, progress, text, reasoning } = summary
  return { paperclip_id, attempt, progress, text, reasoning, ...stage }
}

/** The summary after one more event. Pure, and constant in time. Unknown events and channels change nothing. */
export function fold(
  summary: Summary,
  { event, payload, attempt = summary.attempt }: RunEvent,
): Summary {
  switch (event) {
    case 'queued':
      return enter(summary, { status: event, ...(payload.wake_at && { wake_at: payload.wake_at }) })
    case 'started':
      return { ...enter(summary, { status: 'running' }), attempt }
    case 'answered':
    case 'paperclip_question_closed':
      return enter(summary, { status: 'running' })
    case 'progress':
      return { ...summary, progress: { ...summary.progress, ...payload } }
    case 'delta': {
      const { channel = 'text', text } = payload
      const known = channel === 'text' || channel === 'reasoning'
      return known ? { ...summary, [channel]: summary[channel] + text } : summary
    }
    case 'input_required':
      return enter(summary, { status: event, question: payload })
    case 'retrying':
      return { ...initialSummary(summary.paperclip_id), status: 'queued', attempt: payload.attempt }
    case 'completed': {
      const { status, data, metadata } = payload
      const stage = { status: event, partial: status === 'partial', data, metadata }
      return enter(summary, stage as Stage<unknown>)
    }
    case 'failed':
      return enter(summary, { status: event, failure: payload })
    case 'cancelled':
      return enter(summary, { status: event, reason: payload.reason })
    default:
      return summary
  }
}

export const openQuestion = (summary: Summary): Question | undefined =>
  summary.status === 'input_required' ? summary.question : undefined

/** Whether no question is open after this event. For readers that leave payloads unparsed. */
export const closesQuestion = ({ event }: { event: string }): boolean =>
  event === 'answered' ||
  event === 'paperclip_question_closed' ||
  event === 'retrying' ||
  isEnding(event)

/** Whether an event between `retrying` and `started` is one that a durable run says again. */
export const isRestated = ({ event }: { event: string }): boolean =>
  event === 'delta' || event === 'progress' || event === 'input_required'
