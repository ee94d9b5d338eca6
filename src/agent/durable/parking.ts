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
  #immediate?: NodeJS.Immediate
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
    if (this.closing) this.#immediate ??= setImmediate(() => this.close())
    else if (this.#timer) this.#timer.refresh()
    else if (this.#activity.waiting) this.#timer = setTimeout(() => this.#look(), this.#afterMs)
  }

  /** Parks at the first moment at which no body runs and the handler has something pending. */
  close(): void {
    this.closing = true
    this.#immediate = undefined
    if (this.#activity.working || this.#activity.waiting) this.parkUnlessRunning()
  }

  parkUnlessRunning(): void {
    const activity = this.#activity
    if (!this.#stopped && !activity.running) this.#park(activity.working ? {} : activity.waits())
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#timer)
  }

  #look(): void {
    const activity = this.#activity
    this.#timer = undefined
    if (activity.waiting && !activity.running && !activity.working) this.#onIdle(activity.waits())
  }
}
