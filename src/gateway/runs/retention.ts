import type { Log } from '../log.js'
import type { Store } from '../stores/wide-store.js'

/** Erases ended runs once they are past retention. Returns a function that stops it. */
export function keepSweeping(
  store: Store,
  settings: { retention_ms: number; cleanup_interval_ms: number },
  log: Log,
): () => void {
  let stopped = false
  const timer = setTimeout(() => {
    void store
      .sweep(Date.now() - settings.retention_ms)
      .catch((err: unknown) => stopped || log.warn({ err }, 'old runs could not be swept'))
      .finally(() => stopped || timer.refresh())
  }, settings.cleanup_interval_ms).unref()
  return () => {
    stopped = true
    clearTimeout(timer)
  }
}
