import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Counter, CounterStore } from '../counter-store.js'
import type { StoreFile } from './file.js'

const ROW_BYTES = 200

export class SqliteCounters implements CounterStore {
  readonly #file: StoreFile

  constructor(file: StoreFile) {
    this.#file = file
  }

  add(added: readonly Counter[]): Promise<void> {
    return this.#file.change(added.length * ROW_BYTES, ({ counters }) => counters.add(added))
  }

  async read(series: string, untils: readonly number[]): Promise<Counter[]> {
    return this.#file.read(({ counters }) =>
      untils.flatMap((until) => counters.read(series, until)),
    )
  }

  async sweep(time: number): Promise<void> {
    for (; this.#file.read(({ counters }) => counters.hasExpired(time)); await nextTurn()) {
      await this.#file.erase(({ counters }) => counters.removeSome(time))
    }
  }
}
