/** Remembers at least the last `capacity` keys, and each key for at least `keepMs`. */
export class RecentKeys {
  readonly #capacity: number
  readonly #keepMs: number
  #newer = new Set<string>()
  #older = new Set<string>()
  #keepOlderUntil = 0

  constructor(capacity: number, keepMs = 0) {
    this.#capacity = capacity
    this.#keepMs = keepMs
  }

  add(key: string): void {
    if (this.#newer.size >= this.#capacity && performance.now() >= this.#keepOlderUntil) {
      this.#older = this.#newer
      this.#newer = new Set()
      this.#keepOlderUntil = performance.now() + this.#keepMs
    }
    this.#newer.add(key)
  }

  has(key: string): boolean {
    return this.#newer.has(key) || this.#older.has(key)
  }
}
