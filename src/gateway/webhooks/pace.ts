/** How soon a webhook is tried again, and how many requests its receiver gets. Time is an argument. */

export const MAX_IN_FLIGHT = 8
const FIRST_DELAY_MS = 1_000
const LONGEST_DELAY_MS = 10 * 60_000
const LONGEST_PAUSE_MS = 2 * 60_000
/** A receiver is down once this many different webhooks have failed in a row. With fewer, the fault may be in the webhooks. */
const DOWN_AFTER = 5

const doubled = (times: number, longest: number): number =>
  Math.min(FIRST_DELAY_MS * 2 ** times, longest)

/** The wait of one webhook after that many failed tries. `jitter` is from 0 to 1. */
export const retryDelay = (tries: number, jitter: number): number =>
  Math.round(doubled(tries - 1, LONGEST_DELAY_MS) * (1 - jitter / 4))

/** A receiver that is down gets one request at a time, with growing pauses, however many wait. */
export class Pace {
  readonly #failed = new Set<string>()
  #pauses = 0
  #pausedUntil = 0

  /** How many requests may be in flight. */
  width(now: number): number {
    if (now < this.#pausedUntil) return 0
    return this.#failed.size < DOWN_AFTER ? MAX_IN_FLIGHT : 1
  }

  reset(): void {
    this.#failed.clear()
    this.#pauses = this.#pausedUntil = 0
  }

  failed(key: string, now: number, retryAfterMs = 0): void {
    if (this.#failed.size < DOWN_AFTER) this.#failed.add(key)
    // Requests that were in flight together count as one.
    const grows = this.#failed.size === DOWN_AFTER && now >= this.#pausedUntil
    const pause = grows ? doubled(this.#pauses++, LONGEST_PAUSE_MS) : 0
    const asked = Math.min(retryAfterMs, LONGEST_DELAY_MS)
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pause, now + asked)
  }
}
