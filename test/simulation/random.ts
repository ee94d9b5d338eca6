/** No message, read or commit takes longer than this while nothing is failing. */
export const LATE_MS = 200

/** All of an episode's luck. It scrambles a counter, which is far quicker than a real hash. */
export class Random {
  #counter: number

  constructor(seed: number) {
    this.#counter = scramble(seed)
  }

  /** From 0 to 1. */
  next(): number {
    this.#counter = (this.#counter + 0x9e3779b9) | 0
    return scramble(this.#counter) / 2 ** 32
  }

  chance(odds: number): boolean {
    return this.next() < odds
  }

  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1))
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]
  }

  /** How long something takes: nearly always a moment. */
  latency(): number {
    return this.between(0, this.chance(0.02) ? LATE_MS : 3)
  }
}

function scramble(bits: number): number {
  for (let round = 0; round < 3; round++) bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d)
  return (bits ^ (bits >>> 16)) >>> 0
}
