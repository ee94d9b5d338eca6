/**
 * Hands ended steps to the handler in the order of the log, and lets it run on between two. A race
 * then has the same winner in every pass.
 */
export class Turns {
  readonly #waiting = new Map<number, () => void>()
  readonly #onTurn: () => void
  /** No turn that waits has a lower place. */
  #lowest = 0
  #nextNew: number

  constructor(storedRecords: number, onTurn: () => void) {
    this.#nextNew = storedRecords
    this.#onTurn = onTurn
  }

  get pending(): boolean {
    return this.#waiting.size > 0
  }

  /** Without a place in the log, the turn comes after all that have one. */
  wait(index = this.#nextNew++): Promise<void> {
    if (!this.pending) setImmediate(this.#give)
    if (!this.pending || index < this.#lowest) this.#lowest = index
    return new Promise((resolve) => this.#waiting.set(index, resolve))
  }

  clear(): void {
    this.#waiting.clear()
  }

  readonly #give = (): void => {
    if (!this.pending) return
    while (!this.#waiting.has(this.#lowest)) this.#lowest++
    this.#waiting.get(this.#lowest)!()
    this.#waiting.delete(this.#lowest)
    if (this.pending) setImmediate(this.#give)
    this.#onTurn()
  }
}
