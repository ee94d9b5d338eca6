import type { Log } from '../log.js'

/** Calls `sweep` at intervals, never twice at once. Returns a function that stops it. */
export function keepSweeping(sweep: () => Promise<void>, intervalMs: number, log: Log): () => void {
  let stopped = false
  const timer = setTimeout(() => {
    void sweep()
      .catch((err: unknown) => stopped || log.warn({ err }, 'old runs could not be swept'))
      .finally(() => stopped || timer.refresh())
  }, intervalMs).unref()
  return () => {
    stopped = true
    clearTimeout(timer)
  }
}
