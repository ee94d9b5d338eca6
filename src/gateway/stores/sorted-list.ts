/** Items in the order of a number, and then of their `rank`, which no two of them share. */
export class SortedList<Item extends { rank: number }> {
  readonly #items: Item[] = []
  readonly #keyOf: (item: Item) => number

  constructor(keyOf: (item: Item) => number) {
    this.#keyOf = keyOf
  }

  get size(): number {
    return this.#items.length
  }

  /** The lowest number, or Infinity if the list is empty. */
  get lowest(): number {
    const [first] = this.#items
    return first ? this.#keyOf(first) : Infinity
  }

  first(count: number): Item[] {
    return this.#items.slice(0, count)
  }

  /** The items whose number is at most `key`. */
  upTo(key: number): Item[] {
    return this.first(this.#indexOf(key, Infinity))
  }

  add(item: Item): void {
    this.#items.splice(this.#indexOf(this.#keyOf(item), item.rank), 0, item)
  }

  delete(item: Item): void {
    const index = this.#indexOf(this.#keyOf(item), item.rank)
    if (this.#items[index] === item) this.#items.splice(index, 1)
  }

  #indexOf(key: number, rank: number): number {
    let [low, high] = [0, this.#items.length]
    while (low < high) {
      const middle = (low + high) >> 1
      const item = this.#items[middle]!
      const itsKey = this.#keyOf(item)
      if (itsKey < key || (itsKey === key && item.rank < rank)) low = middle + 1
      else high = middle
    }
    return low
  }
}
