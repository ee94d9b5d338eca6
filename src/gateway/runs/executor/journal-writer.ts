import type { Lease } from '../../stores/store.js'
import type { Transition } from '../machine/types.js'
import type { Entry, RunState } from '../run.js'

/** How long an unhurried transition waits to share a commit with what follows it. */
const SHARING_MS = 2
/** While more characters than this wait for the store, the agent's connection is not read. */
const MAX_UNSTORED = 1024 * 1024

/** Commits a lease's transitions in order, and reports when the store falls behind. */
export class JournalWriter {
  /** Settles when all that has been handed to the store is durable. */
  stored: Promise<void> = Promise.resolve()
  readonly #lease: Lease
  readonly #onBacklog: (full: boolean) => void
  #run: RunState
  #waiting?: { events: readonly Entry[]; timer: NodeJS.Timeout }
  /** Characters since the store was last known to have caught up. */
  #written = 0
  #unstored = 0

  constructor(lease: Lease, onBacklog: (full: boolean) => void) {
    this.#lease = lease
    this.#run = lease.run.state
    this.#onBacklog = onBacklog
  }

  write({ state, events, outbox, steps, unhurried }: Transition): void {
    if (state.run === this.#run && outbox.length === 0) return
    this.#run = state.run
    if (!unhurried || outbox.length + steps.length > 0) return this.#commit(events, outbox, steps)
    this.#waiting ??= { events: [], timer: setTimeout(() => this.flush(), SHARING_MS) }
    this.#waiting.events = [...this.#waiting.events, ...events]
  }

  /** Hands the store whatever is waiting to share a commit. */
  flush(): void {
    if (this.#waiting) this.#commit([], [], [])
  }

  #commit(events: readonly Entry[], outbox: Transition['outbox'], steps: readonly string[]): void {
    const all = this.#waiting ? [...this.#waiting.events, ...events] : events
    clearTimeout(this.#waiting?.timer)
    this.#waiting = undefined
    this.stored = this.#lease.commit(all, this.#run, outbox, steps)
    for (const json of steps) this.#written += json.length
    for (const { json } of all) this.#written += json.length
    // Counted in large steps, since following each small commit would cost more than making it.
    if (this.#written >= MAX_UNSTORED / 4) this.#follow(this.#written)
  }

  #follow(size: number): void {
    this.#written = 0
    const change = (by: number): void => {
      const wasFull = this.#unstored > MAX_UNSTORED
      this.#unstored += by
      if (this.#unstored > MAX_UNSTORED !== wasFull) this.#onBacklog(!wasFull)
    }
    const settled = (): void => change(-size)
    change(size)
    this.stored.then(settled, settled)
  }
}
