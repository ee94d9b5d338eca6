import type { Streamed, Summary } from '../protocol/fold.js'
import type { RunEvent } from '../protocol/messages.js'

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
  parts: [],
  events: [],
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
