import type { Streamed, Summary } from '../protocol/fold.js'
import type { RunEvent } from '../protocol/messages.js'
import { parseDraft } from './draft.js'

/** A value that is still being written: any field may be missing, and any text cut short. */
export type Draft<Data> = Data extends readonly (infer Item)[]
  ? Draft<Item>[]
  : Data extends object
    ? { [Key in keyof Data]?: Draft<Data[Key]> }
    : Data extends string
      ? string
      : Data

/** What has happened so far. It never changes: each change makes a new one. */
export type RunState<Data = unknown, Declared = Record<never, never>> = Summary<Data> & {
  /** The journal, over all attempts. Copied when first read, so that unread states cost nothing. */
  readonly events: readonly RunEvent<Data, Declared>[]
  /** The output so far, unchecked, if the agent sends drafts. Parsed when first read. */
  readonly draft?: Draft<Data>
}

interface Idle extends Omit<Streamed, 'paperclip_id'> {
  readonly status: 'idle'
  readonly paperclip_id?: undefined
  readonly events: readonly never[]
  readonly draft?: undefined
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
  parts: [],
  events: [],
}

/** `journal` may grow afterwards; the state keeps the events that it holds now. */
export function toState(summary: Summary, journal: readonly RunEvent[]): RunState {
  const { length } = journal
  let events: RunEvent[] | undefined
  let draft: unknown
  return {
    ...summary,
    get draft() {
      return (draft ??= parseDraft(summary.draft_text))
    },
    get events() {
      return (events ??= journal.slice(0, length))
    },
  }
}
