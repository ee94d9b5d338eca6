import type { CancelSignal, RunKey } from '../runs/run.js'
import type { Lease, Limit, NewRun, Queue } from '../stores/store.js'

/** Decides which run goes next. */
export class Scheduler {
  readonly #queue: Queue

  constructor(queue: Queue) {
    this.#queue = queue
  }

  /** Starts handing out leases, beginning with the runs that an earlier gateway left. */
  start(take: (lease: Lease) => void): Promise<void> {
    return this.#queue.work(take)
  }

  /** Gives this gateway no more slots. Its leases stay valid. */
  pause(): Promise<void> {
    return this.#queue.pause()
  }

  /** Names the agents that this gateway has, and how many attempts each may have at once. */
  setLimits(limits: ReadonlyMap<string, Limit>): Promise<void> {
    return this.#queue.setLimits(limits)
  }

  /** Stores a run and queues it. With `exists` and `full`, nothing was stored. */
  submit(run: NewRun): Promise<'accepted' | 'deferred' | 'exists' | 'full'> {
    return this.#queue.create(run)
  }

  /** Leaves a cancel for the run's holder, and finds it a holder if it is waiting. */
  cancel(run: RunKey, signal: CancelSignal): Promise<void> {
    return this.#queue.cancel(run, signal)
  }

  /** How many runs wait for each agent, and how many it is working on. */
  load(): Promise<Map<string, { waiting: number; active: number }>> {
    return this.#queue.load()
  }
}
