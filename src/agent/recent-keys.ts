/** Remembers at least the last `capacity` keys, and at most twice as many. */
export class RecentKeys {
  readonly #capacity: number
  #newer = new Set<string>()
  #older = new Set<string>()

  constructor(capacity: number) {
    this.#capacity = capacity
  }

  add(key: string): void {
    if (this.#newer.size >= this.#capacity) [this.#older, this.#newer] = [this.#newer, new Set()]
    this.#newer.add(key)
  }

  has(key: string): boolean {
    return this.#newer.has(key) || this.#older.has(key)
  }
}
