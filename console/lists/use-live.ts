import { createContext, useContext, useEffect, useState } from 'react'
import type { Problem } from '../gateway.js'
import type { Polled } from '../use-poll.js'
import { watchRuns } from './run-changes.js'

const KEPT = 20
const RETRY_MS = 3000

/** What one user's lists showed last, so that Back has a page to scroll at once. */
export const Shown = createContext(new Map<string, unknown>())

export interface Source<Query, Value> {
  name: string
  load: (query: Query, shown?: Value) => Promise<Value>
  /** Each says when to read again, and returns the way to stop. By default, when a run changes. */
  watch?: ((changed: () => void) => () => void)[]
  /** The least time between two reads. */
  gapMs?: number
  /** For what changes with no event: the most time between two reads. */
  everyMs?: number
}

/**
 * Reads `source`, which must be stable, now and after each change. Reads never overlap, and a slow
 * one is followed by a longer pause. A failure keeps the last value.
 */
export function useLive<Query, Value>(source: Source<Query, Value>, query: Query): Polled<Value> {
  const shown = useContext(Shown) as Map<string, Value>
  const key = JSON.stringify([source.name, query])
  const [live, setLive] = useState<Polled<Value> & { key?: string }>({})

  useEffect(() => {
    const { load, watch = [watchRuns], gapMs = 300, everyMs } = source
    const [, asked] = JSON.parse(key) as [string, Query]
    let timer: number | undefined
    let [busy, stale, stopped] = [false, false, false]

    function changed() {
      stale = true
      if (!busy && !document.hidden) void read()
    }
    async function read() {
      clearTimeout(timer)
      busy = true
      stale = false
      const began = performance.now()
      const { value, problem } = await load(asked, shown.get(key)).then<
        Polled<Value>,
        Polled<Value>
      >(
        (value) => ({ value }),
        (problem: Problem) => ({ problem }),
      )
      if (stopped) return
      if (value !== undefined) {
        shown.delete(key)
        shown.set(key, value)
        if (shown.size > KEPT) shown.delete(shown.keys().next().value!)
      }
      setLive({ key, value: shown.get(key), problem })
      const rested = () => {
        busy = false
        const wait = problem ? RETRY_MS : everyMs
        if (stale) changed()
        else if (wait) timer = window.setTimeout(changed, wait)
      }
      timer = window.setTimeout(rested, Math.max(gapMs, performance.now() - began))
    }

    void read()
    const stops = watch.map((start) => start(changed))
    document.addEventListener('visibilitychange', changed)
    return () => {
      stopped = true
      clearTimeout(timer)
      stops.forEach((stop) => stop())
      document.removeEventListener('visibilitychange', changed)
    }
  }, [source, key, shown])

  return live.key === key ? live : { value: shown.get(key) }
}
