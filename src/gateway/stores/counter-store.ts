/** What the gateway needs of a store for the console's charts. These shapes are part of the store's format. */

export interface Counter {
  /** When it may be swept. With `series` and `name`, which are short and in ASCII, this is its key. */
  until: number
  series: string
  name: string
  count: number
}

export interface CounterStore {
  /** Adds each count to the stored one, all or none. No key may come twice. It is never sent again. */
  add(counters: readonly Counter[]): Promise<void>
  /** The counters of a series that have one of these `until`s, in any order. */
  read(series: string, untils: readonly number[]): Promise<Counter[]>
  /** Removes those whose `until` is before `time`. */
  sweep(time: number): Promise<void>
}

/** How many counters one step of a sweep or a copy takes. */
export const COUNTERS_A_STEP = 500
