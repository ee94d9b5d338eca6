import { setTimeout as sleep } from 'node:timers/promises'
import { PaperclipError } from '../../protocol/failures.js'

const RETRY_MS = 250

/** Repeats work that reads the store, for as long as the store is failing and it is `wanted`. */
export async function throughOutage<Result>(
  work: () => Promise<Result>,
  wanted: () => boolean,
): Promise<Result> {
  for (;;) {
    try {
      return await work()
    } catch (error) {
      const outage = error instanceof PaperclipError && error.failure.code === 'overloaded'
      if (!outage || !wanted()) throw error
    }
    await sleep(RETRY_MS)
  }
}
