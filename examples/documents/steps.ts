import { setImmediate } from 'node:timers/promises'

/**
 * Maps `items`, and gives the event loop a turn every 10 ms: other runs and handshakes go on, and a
 * cancel is noticed. It throws once `signal` is aborted.
 */
export async function mapInSteps<Item, Result>(
  items: Item[],
  signal: AbortSignal,
  convert: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = []
  let pauseAt = 0
  for (const [index, item] of items.entries()) {
    if (performance.now() >= pauseAt) {
      await setImmediate(undefined, { signal })
      pauseAt = performance.now() + 10
    }
    results.push(convert(item, index))
  }
  return results
}
