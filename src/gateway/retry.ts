/** The gateway's one back-off loop. */
import pRetry, { type Options } from 'p-retry'
import { PaperclipError } from '../protocol/failures.js'

/** Repeats `work` until it resolves: after 100 ms at first, and then less often, down to once a second. */
export function retry<Result>(work: () => Promise<Result>, options: Options): Promise<Result> {
  return pRetry(work, {
    retries: Infinity,
    minTimeout: 100,
    maxTimeout: 1_000,
    unref: true,
    ...options,
  })
}

export const isStoreOutage = (error: unknown): boolean =>
  error instanceof PaperclipError && error.code === 'overloaded'

/** Repeats work that uses the store, for as long as the store is failing and the work is wanted. */
export async function throughOutage<Result>(
  work: () => Promise<Result>,
  wanted: () => boolean,
): Promise<Result> {
  const shouldRetry = ({ error }: { error: unknown }): boolean => isStoreOutage(error) && wanted()
  try {
    // Nearly every first try works, and is spared the cost of the loop.
    return await work()
  } catch (error) {
    if (!shouldRetry({ error })) throw error
  }
  return retry(work, { shouldRetry, maxTimeout: 250 })
}
