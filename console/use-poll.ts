import { useEffect, useState } from 'react'
import type { Problem } from './gateway.js'

export interface Polled<Value> {
  value?: Value
  problem?: Problem
}

/**
 * Calls `load`, which must be stable, now and then every `everyMs` while the tab is visible. Calls
 * never overlap. A failure keeps the last value, and another `load` drops it.
 */
export function usePoll<Value>(load: () => Promise<Value>, everyMs?: number): Polled<Value> {
  const [polled, setPolled] = useState<Polled<Value> & { load?: unknown }>({})

  useEffect(() => {
    let timer: number | undefined
    let stopped = false
    const later = (ms: number) => {
      timer = window.setTimeout(() => (document.hidden ? later(250) : void poll()), ms)
    }
    async function poll() {
      const news: Polled<Value> = await load().then(
        (value) => ({ value, problem: undefined }),
        (problem: Problem) => ({ problem }),
      )
      if (stopped) return
      setPolled((last) => ({ ...(last.load === load && last), ...news, load }))
      if (everyMs || news.problem) later(everyMs ?? 5000)
    }
    void poll()
    return () => {
      stopped = true
      clearTimeout(timer)
    }
  }, [load, everyMs])

  return polled.load === load ? polled : {}
}
