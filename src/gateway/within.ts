import pTimeout from 'p-timeout'

/** Waits for `work`, but no longer than `ms`. The work goes on either way. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  await pTimeout(work, { milliseconds: Math.max(ms, 1), message: false })
}
