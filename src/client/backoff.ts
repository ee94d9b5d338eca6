const FIRST_DELAY_MS = 100
const LONGEST_DELAY_MS = 3000
const LEAST_RETRIES = 3

export interface Backoff {
  /** Waits before another try, or less if `signal` aborts. Throws `error` once patience is spent. */
  wait(error: unknown, signal?: AbortSignal): Promise<void>
  /** The gateway answered, so the outage is over. */
  recovered: () => void
}

/** Waits from half of `ms` to all of it, so that clients do not all retry at the same moment. */
export function rest(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', wake)
      resolve()
    }
    const timer = setTimeout(wake, ms * (1 - Math.random() / 2))
    signal?.addEventListener('abort', wake)
  })
}

/** `patience` gives the milliseconds for which one outage is ridden out. */
export function createBackoff(patience: () => number): Backoff {
  let retries = 0
  let since: number | undefined
  return {
    async wait(error, signal) {
      since ??= Date.now()
      if (retries >= LEAST_RETRIES && Date.now() - since >= patience()) throw error
      await rest(Math.min(FIRST_DELAY_MS * 2 ** retries++, LONGEST_DELAY_MS), signal)
    },
    recovered() {
      since = undefined
      retries = 0
    },
  }
}
