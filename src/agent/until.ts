import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 10

/** Waits for a condition, for at most `ms`. */
export async function until(condition: () => boolean, ms: number): Promise<void> {
  const deadline = performance.now() + ms
  while (!condition() && performance.now() < deadline) await sleep(POLL_MS)
}
