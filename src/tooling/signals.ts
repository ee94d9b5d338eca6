/** SIGHUP here is a terminal that has closed. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/**
 * Aborts when this process is told to stop, and keeps it alive: an agent's process has a group of
 * its own, which no signal from the terminal reaches, so a command must stay to end it.
 */
export function whenStopped(): AbortSignal {
  const stop = new AbortController()
  for (const name of STOP_SIGNALS) process.on(name, () => stop.abort())
  return stop.signal
}
