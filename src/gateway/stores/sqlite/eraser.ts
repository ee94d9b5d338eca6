import { setImmediate as nextTurn } from 'node:timers/promises'
import type { RunKey } from '../../runs/run.js'
import type { StoreFile } from './file.js'
import type { Tables } from './tables.js'

const SWEEP_STEP = 100

/** Erases in small transactions, and then clears what it erased from the write-ahead log. */
export class Eraser {
  readonly #file: StoreFile
  /** Whether the log may hold something erased. After a crash it may. */
  #inLog = true

  constructor(file: StoreFile) {
    this.#file = file
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    await this.#erase((tables) => keys.flatMap((key) => tables.numberOfEnded(key) ?? []))
    await this.#clearLog()
  }

  /** Removes what another erasure has left in the file, and clears the log. */
  finish(): Promise<void> {
    return this.erase([])
  }

  async sweep(time: number): Promise<void> {
    for (let more = true; more; await nextTurn()) {
      await this.#erase((tables) => {
        const step = tables.expired(time, SWEEP_STEP)
        more = step.more
        return tables.conversations.withoutOpenTurns(step.numbers)
      })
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
