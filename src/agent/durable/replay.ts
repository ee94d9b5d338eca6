import type { StepRecord } from '../../protocol/messages.js'
import type { Marks } from './marks.js'
import { StepLog, type Logged, type StepId } from './step-log.js'
import { Turns } from './turns.js'

/** Leads a handler through the steps that earlier attempts stored. */
export class Replay {
  /** The handler may yet come to stored steps, so new work has to `catchUp` first. */
  behind: boolean
  readonly #records: number
  readonly #log = new StepLog()
  readonly #marks: Marks
  readonly #turns: Turns
  #caughtUp?: Promise<void>

  constructor(records: number, marks: Marks, onTurn: () => void) {
    this.behind = records > 0
    this.#records = records
    this.#marks = marks
    this.#turns = new Turns(records, onTurn)
  }

  get loaded(): boolean {
    return this.#log.length >= this.#records
  }

  get pending(): boolean {
    return this.#turns.pending
  }

  get tookAll(): boolean {
    return this.#log.allTaken
  }

  /** Takes a page of the log, which may have come before. Gives false if it leaves a gap. */
  load(after: number, records: readonly StepRecord[]): boolean {
    const known = this.#log.length - after
    if (known < 0) return false
    for (const record of records.slice(known, this.#records - after)) {
      this.#marks.load(record, this.#log.length)
      this.#log.add(record)
    }
    return true
  }

  find(step: StepId): Logged | undefined {
    const logged = this.#records > 0 ? this.#log.take(step) : undefined
    if (logged?.startedAt !== undefined) this.#marks.reach(logged.startedAt)
    return logged
  }

  /** Resolves when the handler may have this stored step, or else one that has just ended. */
  turn(logged?: Logged): Promise<void> {
    if (!logged) return this.#turns.wait()
    return this.#turns.wait(logged.index).then(() => this.#marks.reach(logged.index))
  }

  /** Resolves once every branch of the handler has had the stored steps that it asks for. */
  catchUp(): Promise<void> | undefined {
    if (!this.behind) return undefined
    return (this.#caughtUp ??= this.#turns.wait().then(() => {
      this.behind = false
      this.#marks.reachEnd()
    }))
  }

  stop(): void {
    this.#turns.clear()
  }
}
