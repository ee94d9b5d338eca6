import type { ParkEvent } from '../../protocol/messages.js'

/** What a pass has under way. */
export interface Activity {
  /** A step's body is running. */
  readonly running: boolean
  /** Something else is under way that is not a wait. */
  readonly working: boolean
  readonly waiting: boolean
  waits(): ParkEvent
}

/** Decides when a pass parks. */
export class Parking {
  /** The process or its gateway is stopping, so no new work may begin. */
  closing = false
  readonly #activity: Activity
  readonly #afterMs: number
  readonly #onIdle: (waits: ParkEvent) => void
  readonly #park: (waits: ParkEvent) => void
  #timer?: NodeJS.Timeout
  #leaving = false
  #stopped = false

  constructor(
    activity: Activity,
    afterMs: number,
    park: (waits: ParkEvent) => void,
    onIdle = park,
  ) {
    this.#activity = activity
    this.#afterMs = afterMs
    this.#park = park
    this.#onIdle = onIdle
  }

  /** To be called whenever the pass does something, or something that it has under way changes. */
  readonly touch = (): void => {
    if (this.#stopped) return
    if (this.closing) {
      if (!this.#leaving) setImmediate(() => this.#leave())
      this.#leaving = true
    } else if (this.#timer) this.#timer.refresh()
    else if (this.#activity.waiting) this.#timer = setTimeout(() => this.#look(), this.#afterMs)
  }

  /** Parks at the first moment at which no body runs and the handler has something pending. */
  close(): void {
    this.closing = true
    if (this.#activity.working) this.parkUnlessRunning()
    // A result may be on its way to the handler, so what it waits for is known only once it has run on.
    this.touch()
  }

  /** The run wakes at once. */
  parkUnlessRunning(): void {
    if (!this.#stopped && !this.#activity.running) this.#park({})
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#timer)
  }

  #leave(): void {
    const activity = this.#activity
    this.#leaving = false
    if (this.#stopped || activity.running) return
    if (activity.working) this.#park({})
    else if (activity.waiting) this.#park(activity.waits())
  }

  #look(): void {
    const activity = this.#activity
    this.#timer = undefined
    if (activity.waiting && !activity.running && !activity.working) this.#onIdle(activity.waits())
  }
}
