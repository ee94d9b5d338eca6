import { setImmediate as nextTurn } from 'node:timers/promises'
import type { RunKey } from '../../runs/run.js'
import type { StoreFile } from './file.js'
import type { Tables } from './tables.js'

const SWEEP_STEP = 100

/** Erases ended runs in small transactions, and then clears them from the write-ahead log. */
export class Eraser {
  readonly #file: StoreFile
  /** Whether the log may hold something erased. After a crash it may. */
  #inLog = true

  constructor(file: StoreFile) {
    this.#file = file
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    await this.#erase((tables) => keys.flatMap((key) => tables.numberOf(key) ?? []))
    await this.#clearLog()
  }

  async sweep(time: number): Promise<void> {
    // A run ends after it is created, so only the oldest rows need a look, and no index.
    for (let after = 0, more = true; more; await nextTurn()) {
      const rows = this.#file.read((tables) => tables.oldest(after, SWEEP_STEP))
      await this.#erase(() => rows.filter(([, , ended]) => (ended ?? time) < time).map(([n]) => n))
      const [last = after, created_at = time] = rows.at(-1) ?? []
      more = rows.length === SWEEP_STEP && created_at < time
      after = last
    }
    if (this.#inLog) await this.#clearLog()
  }

  /** Also finishes any erasure that a crash cut short. */
  async #erase(choose: (tables: Tables) => number[]): Promise<void> {
    let more = false
    await this.#file.erase((tables) => {
      for (const n of choose(tables)) tables.erase(n)
      more = tables.purge()
    })
    while (more) {
      await nextTurn()
      await this.#file.erase((tables) => (more = tables.purge()))
      this.#inLog = true
    }
  }

  /** A backup that is reading the log prevents this. The next sweep then tries again. */
  async #clearLog(): Promise<void> {
    this.#inLog = !(await this.#file.emptyLog())
  }
}
