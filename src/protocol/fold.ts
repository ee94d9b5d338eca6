/** What a run's events add up to: its status, reply, progress, usage, open question and result. */
import { isEnding } from './flow.js'
import type {
  Failure,
  Part,
  Progress,
  Question,
  ResponseMetadata,
  RunEvent,
  Usage,
} from './messages.js'
import { addToParts, stopTools } from './parts.js'

export interface Streamed {
  readonly paperclip_id: string
  /** From 1. All that follows but `usage` is since the last retry. */
  readonly attempt: number
  readonly progress: Progress
  readonly text: string
  readonly reasoning: string
  /** The text, reasoning and tool calls, in order. */
  readonly parts: readonly Part[]
  /** The output's JSON so far, if the agent sends drafts. */
  readonly draft_text?: string
  /** Summed over all attempts. */
  readonly usage?: Usage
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
  return {
    paperclip_id,
    status: 'handshaking',
    attempt: 1,
    progress: {},
    text: '',
    reasoning: '',
    parts: [],
  }
}

/** Moves to another stage, leaving behind the fields of the last one. */
export function enter(summary: Summary, stage: Stage<unknown>): Summary {
  const { paperclip_id, attempt, progress, text, reasoning, draft_text, usage } = summary
  const parts = isEnding(stage.status) ? stopTools(summary.parts) : summary.parts
  const optional = { ...(draft_text && { draft_text }), ...(usage && { usage }) }
  return { paperclip_id, attempt, progress, text, reasoning, parts, ...optional, ...stage }
}

export const addUsage = (sum: Usage | undefined, more: Usage): Usage => ({
  input_tokens: (sum?.input_tokens ?? 0) + more.input_tokens,
  output_tokens: (sum?.output_tokens ?? 0) + more.output_tokens,
})

/** The summary after one more event. Pure, and no slower as the text grows. Unknown events and channels change nothing. */
export function fold(summary: Summary, next: RunEvent): Summary {
  const { event, payload, attempt = summary.attempt } = next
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
      if (!known) return summary
      const parts = addToParts([...summary.parts], next)
      return { ...summary, [channel]: summary[channel] + text, parts }
    }
    case 'paperclip_tool':
      return { ...summary, parts: addToParts([...summary.parts], next) }
    case 'paperclip_draft':
      return { ...summary, draft_text: (summary.draft_text ?? '') + payload.text }
    case 'paperclip_usage':
      return { ...summary, usage: addUsage(summary.usage, payload) }
    case 'input_required':
      return enter(summary, { status: event, question: payload })
    case 'retrying': {
      const { paperclip_id, usage } = summary
      const cleared = { ...initialSummary(paperclip_id), attempt: payload.attempt, usage }
      return enter(cleared, { status: 'queued' })
    }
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
  ['delta', 'paperclip_tool', 'paperclip_draft', 'progress', 'input_required'].includes(event)
