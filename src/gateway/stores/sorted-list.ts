/** A block that reaches this size is split. */
const BLOCK = 256

/**
 * Items in the order of a number, and then of their `rank`, which no two of them share. They are kept
 * in blocks, so that a change moves few of them however many there are.
 */
export class SortedList<Item extends { rank: number }> {
  /** None is empty. */
  readonly #blocks: Item[][] = []
  readonly #keyOf: (item: Item) => number
  #size = 0

  constructor(keyOf: (item: Item) => number) {
    this.#keyOf = keyOf
  }

  get size(): number {
    return this.#size
  }

  /** The lowest number, or Infinity if the list is empty. */
  get lowest(): number {
    const first = this.#blocks[0]?.[0]
    return first ? this.#keyOf(first) : Infinity
  }

  first(count: number): Item[] {
    return this.#takeWhile((_, taken) => taken < count)
  }

  /** The items whose number is at most `key`. */
  upTo(key: number): Item[] {
    return this.#takeWhile((item) => this.#keyOf(item) <= key)
  }

  add(item: Item): void {
    if (this.#size++ === 0) return void this.#blocks.push([item])
    const [at, index] = this.#placeOf(item)
    const block = this.#blocks[at]!
    block.splice(index, 0, item)
    if (block.length === BLOCK) this.#blocks.splice(at + 1, 0, block.splice(BLOCK / 2))
  }

  delete(item: Item): void {
    if (this.#size === 0) return
    const [at, index] = this.#placeOf(item)
    const block = this.#blocks[at]!
    if (block[index] !== item) return
    this.#size--
    block.splice(index, 1)
    if (block.length === 0) this.#blocks.splice(at, 1)
  }

  #takeWhile(wanted: (item: Item, taken: number) => boolean): Item[] {
    const items: Item[] = []
    for (const block of this.#blocks) {
      for (const item of block) {
        if (!wanted(item, items.length)) return items
        items.push(item)
      }
    }
    return items
  }

  #placeOf(item: Item): [block: number, index: number] {
    const key = this.#keyOf(item)
    const isBefore = (other: Item): boolean => {
      const itsKey = this.#keyOf(other)
      return itsKey < key || (itsKey === key && other.rank < item.rank)
    }
    const blocks = this.#blocks
    const before = countLeading(blocks, (block) => isBefore(block.at(-1)!))
    const at = Math.min(before, blocks.length - 1)
    return [at, countLeading(blocks[at]!, isBefore)]
  }
}

/** How many items fit, given that all those come first. */
function countLeading<Item>(items: readonly Item[], fits: (item: Item) => boolean): number {
  let [low, high] = [0, items.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (fits(items[middle]!)) low = middle + 1
    else high = middle
  }
  return low
}
