/** Counts the operations that failed, and shows why the first did. */
export class ErrorCount {
  count = 0

  add(error: unknown, count = 1): void {
    if (this.count === 0 && count > 0) console.error(`First error: ${String(error)}`)
    this.count += count
  }
}

/** Keeps `concurrency` operations in flight for a time, and returns the successes a second. */
export async function measureRate(
  operation: () => Promise<void>,
  options: { concurrency: number; durationMs: number; errors: ErrorCount },
): Promise<number> {
  const start = performance.now()
  let successes = 0
  async function loop(): Promise<void> {
    while (performance.now() - start < options.durationMs) {
      try {
        await operation()
        successes++
      } catch (error) {
        options.errors.add(error)
      }
    }
  }
  await Promise.all(Array.from({ length: options.concurrency }, loop))
  return successes / ((performance.now() - start) / 1000)
}
