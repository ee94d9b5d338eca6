const FIRST_DELAY_MS = 100
const LONGEST_DELAY_MS = 3000
const LEAST_RETRIES = 3

export interface Backoff {
  /** Waits before another try, or less if `signal` aborts. Throws `error` once patience is spent. */
  wait(error: unknown, signal?: AbortSignal): Promise<void>
  /** The gateway answered, so the outage is over. */
  recovered: () => void
}

/** `patience` gives the milliseconds for which one outage is ridden out. */
export function createBackoff(patience: () => number): Backoff {
  let retries = 0
  let since: number | undefined
  return {
    async wait(error, signal) {
      since ??= Date.now()
      if (retries >= LEAST_RETRIES && Date.now() - since >= patience()) throw error
      const delay = Math.min(FIRST_DELAY_MS * 2 ** retries++, LONGEST_DELAY_MS)
      await new Promise<void>((resolve) => {
        // Jitter keeps the callers of a restarted gateway from all returning at once.
        const timer = setTimeout(resolve, delay * (1 - Math.random() / 2))
        signal?.addEventListener('abort', () => resolve(clearTimeout(timer)))
      })
    },
    recovered() {
      since = undefined
      retries = 0
    },
  }
}
