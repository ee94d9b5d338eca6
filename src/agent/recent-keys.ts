/**
 * Remembers at least the last `capacity` attempts, and each for at least `keepMs`.
 *
 * A deleted run's id is free again, so one key may stand for attempts at several runs. `createdAt`
 * tells them apart. Where a gateway does not send it, they all count as one.
 */
export class RecentKeys {
  readonly #capacity: number
  readonly #keepMs: number
  #newer = new Map<string, number>()
  #older = new Map<string, number>()
  #keepOlderUntil = 0

  constructor(capacity: number, keepMs = 0) {
    this.#capacity = capacity
    this.#keepMs = keepMs
  }

  add(key: string, createdAt = Infinity): void {
    const latest = Math.max(createdAt, this.#latest(key) ?? -Infinity)
    if (this.#newer.size >= this.#capacity && performance.now() >= this.#keepOlderUntil) {
      this.#older = this.#newer
      this.#newer = new Map()
      this.#keepOlderUntil = performance.now() + this.#keepMs
    }
    this.#newer.set(key, latest)
  }

  /** Also true for a run whose id has since gone to another. */
  has(key: string, createdAt = -Infinity): boolean {
    const latest = this.#latest(key)
    return latest !== undefined && createdAt <= latest
  }

  #latest(key: string): number | undefined {
    return this.#newer.get(key) ?? this.#older.get(key)
  }
}

/** Whether two messages with one id are about one run. */
export const isSameRun = (createdAt?: number, other?: number): boolean =>
  createdAt === undefined || other === undefined || createdAt === other
