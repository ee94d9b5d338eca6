/** What is written down during an episode, for the checker and for whoever reads a violation. */
import type { Event, Start, Violation } from '../chaos/check.js'
import type { FalseClock } from './clock.js'
import type { Job } from './plan.js'

export interface RunHistory {
  id: string
  job: Job
  acknowledged: boolean
  created_at?: number
  /** The durable journal. Absent until the run is stored. */
  stored?: Event[]
  /** When its caller's cancel, and the answer to the question at each `seq`, became durable. */
  cancelled_at?: number
  answered_at: Map<number, number>
  /** When its agent gave up an attempt, as no gateway had come back for it. */
  abandoned_at?: number
  /** The codes of the failures that the simulation has given cause for. */
  causes: string[]
  notes: [at: number, who: string, what: unknown][]
}

export type Span = [from: number, to: number]

const withoutContracts = (key: string, value: unknown) => (key === 'terms' ? undefined : value)

export class History {
  readonly runs = new Map<string, RunHistory>()
  readonly starts: Start[] = []
  readonly killedAt: Record<number, number> = {}
  /** The times for which the gateway was away, or its store was failing. */
  readonly outages: Span[] = []
  /** Those that can be seen only as they happen. */
  readonly violations: Violation[] = []
  readonly counts: Record<string, number> = {}
  readonly #clock: FalseClock

  constructor(clock: FalseClock) {
    this.#clock = clock
  }

  add(job: Job): RunHistory {
    const id = job.request.input.key
    const run = { id, job, acknowledged: false, answered_at: new Map(), causes: [], notes: [] }
    this.runs.set(id, run)
    return run
  }

  of(id: string): RunHistory {
    return this.runs.get(id)!
  }

  count(name: string, by = 1): void {
    this.counts[name] = (this.counts[name] ?? 0) + by
  }

  note(id: string, who: string, what: unknown): void {
    this.of(id).notes.push([this.#clock.now(), who, what])
  }

  /** A run's job, and then all that happened to it, in milliseconds since its first note. */
  describe(id: string): string {
    const { job, notes } = this.of(id)
    const lines = notes.map(([at, who, what]) => {
      const text = typeof what === 'string' ? what : JSON.stringify(what, withoutContracts)
      return `${String(at - notes[0][0]).padStart(7)} ${who.padEnd(9)} ${text}`
    })
    return [JSON.stringify(job), ...lines].join('\n')
  }
}
