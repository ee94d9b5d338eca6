import type {
  Failure,
  Progress,
  Question,
  ResponseMetadata,
  RunEvent,
} from '../protocol/messages.js'

interface Streamed {
  readonly paperclip_id: string
  /** From 1. `progress`, `text` and `reasoning` are those of this attempt alone. */
  readonly attempt: number
  readonly progress: Progress
  readonly text: string
  readonly reasoning: string
}

type Stage<Data> = Readonly<
  | { status: 'handshaking' }
  | { status: 'queued' }
  | { status: 'running' }
  | { status: 'input_required'; question: Question }
  | { status: 'completed'; partial: false; data: Data; metadata: ResponseMetadata }
  | { status: 'completed'; partial: true; data: Partial<Data>; metadata: ResponseMetadata }
  | { status: 'failed'; failure: Failure }
  | { status: 'cancelled'; reason?: string }
>

/** A run's state without its list of events. */
export type Summary<Data = unknown> = Streamed & Stage<Data>

/** What has happened so far. It never changes: each change makes a new one. */
export type RunState<Data = unknown, Declared = Record<never, never>> = Summary<Data> & {
  /** The journal, over all attempts. Copied when first read, so that unread states cost nothing. */
  readonly events: readonly RunEvent<Data, Declared>[]
}

interface Idle extends Omit<Streamed, 'paperclip_id'> {
  readonly status: 'idle'
  readonly paperclip_id?: undefined
  readonly events: readonly never[]
}

/** A run's state, or `idle` before there is one. */
export type RunnerState<Data = unknown, Declared = Record<never, never>> =
  Idle | RunState<Data, Declared>

export const IDLE: RunnerState = {
  status: 'idle',
  attempt: 0,
  progress: {},
  text: '',
  reasoning: '',
  events: [],
}

export function initialSummary(paperclip_id: string): Summary {
  return { paperclip_id, status: 'handshaking', attempt: 1, progress: {}, text: '', reasoning: '' }
}

/** Moves to another stage, leaving behind the fields of the last one. */
export function enter(summary: Summary, stage: Stage<unknown>): Summary {
  const { paperclip_id, attempt, progress, text, reasoning } = summary
  return { paperclip_id, attempt, progress, text, reasoning, ...stage }
}

/** Pure, and constant in time. An event or a channel that it does not know changes nothing. */
export function reduce(summary: Summary, { event, payload }: RunEvent): Summary {
  switch (event) {
    case 'queued':
      return enter(summary, { status: event })
    case 'started':
    case 'answered':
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

/** `journal` may grow afterwards; the state keeps the events that it holds now. */
export function toState(summary: Summary, journal: readonly RunEvent[]): RunState {
  const { length } = journal
  let events: RunEvent[] | undefined
  return {
    ...summary,
    get events() {
      return (events ??= journal.slice(0, length))
    },
  }
}
