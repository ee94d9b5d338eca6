import type { SchedulerClock } from '../../src/gateway/scheduler/scheduler.js'
import { SortedList } from '../../src/gateway/stores/sorted-list.js'

interface Alarm {
  at: number
  /** Alarms of one millisecond ring in the order in which they were set. */
  rank: number
  wake: () => void
}

/** A clock that jumps from one alarm to the next. Nothing in the simulation waits for a real one. */
export class FalseClock implements SchedulerClock {
  readonly #alarms = new SortedList<Alarm>(({ at }) => at)
  #now = Date.UTC(2030, 0)
  #count = 0

  now(): number {
    return this.#now
  }

  after(ms: number, wake: () => void): () => void {
    const alarm = { at: this.#now + Math.max(ms, 0), rank: this.#count++, wake }
    this.#alarms.add(alarm)
    return () => this.#alarms.delete(alarm)
  }

  /** Rings alarms for `ms`, or until `done`. */
  async run(ms: number, done = () => false): Promise<void> {
    const end = this.#now + ms
    while (this.#alarms.lowest <= end && !done()) {
      const [alarm] = this.#alarms.first(1)
      this.#alarms.delete(alarm)
      this.#now = alarm.at
      alarm.wake()
      // The next tick comes once every promise that the alarm began has gone as far as it can.
      await new Promise((resolve) => process.nextTick(resolve))
    }
  }
}
