/** Waiting for an event in a run's journal. */
import { isEnding } from '../../../protocol/flow.js'
import { isStoreOutage, retry } from '../../retry.js'
import type { Store } from '../../stores/store.js'
import { findRun } from '../family.js'
import { hasEnded, isSameRun, type Entry, type Run, type RunKey } from '../run.js'

interface Awaited {
  event(entry: Entry): boolean
  /** Whether the run is already past the event. */
  passed(run: Run): boolean
}

/** A caller's connection, such as a socket or an HTTP response. */
export interface CallerConnection {
  readonly closed: boolean
  on(event: 'close', listener: () => void): unknown
  off(event: 'close', listener: () => void): unknown
}

export const ENDING: Awaited = { event: ({ event }) => isEnding(event), passed: hasEnded }

/**
 * Resolves with the event, or with nothing if the run is past it or has been erased, or if
 * `connection` closes. If the store fails, the wait goes on for as long as `patient` says so, given
 * the run's last known state.
 */
export function waitFor(
  store: Pick<Store, 'runs' | 'healthy'>,
  key: RunKey,
  awaited: Awaited,
  patient: (last: Run | undefined) => boolean = () => false,
  connection?: CallerConnection,
): Promise<Entry | undefined> {
  return new Promise((resolve, reject) => {
    let last: Run | undefined
    let over = false
    let [troubles, retrying] = [0, false]

    function stopListening(): void {
      over = true
      unsubscribe()
      connection?.off('close', left)
    }
    function end(entry?: Entry): void {
      stopListening()
      resolve(entry)
    }
    const left = (): void => end()
    async function look(): Promise<void> {
      last = await findRun(store.runs, key)
      if (!last || awaited.passed(last)) end()
    }
    /** Events may be missed while the store fails, so the last look must come after it works again. */
    function troubled(error: Error): void {
      troubles++
      if (retrying) return
      retrying = true
      const lookAgain = async (): Promise<void> => {
        const before = troubles
        await look()
        if (!over && (!store.healthy || troubles > before)) throw error
        retrying = false
      }
      const shouldRetry = (failed: { error: Error }): boolean =>
        !over && (failed.error === error || isStoreOutage(failed.error)) && patient(last)
      retry(lookAgain, { shouldRetry, maxTimeout: 250 }).catch((cause: Error) => {
        stopListening()
        reject(cause)
      })
    }

    const unsubscribe = store.runs.subscribe(key.id, {
      entries(entries, header) {
        if (!isSameRun(header, key)) return end()
        const entry = entries.findLast((one) => awaited.event(one))
        if (entry) end(entry)
      },
      trouble: troubled,
    })
    if (connection?.closed) return end()
    connection?.on('close', left)
    look().catch(troubled)
  })
}
