import { useMemo, useSyncExternalStore } from 'react'

/** A hidden tab has no frames, and should still learn of progress. */
const WITHOUT_FRAMES_MS = 250

export interface Store<State> {
  readonly state: State
  readonly subscribe: (listener: () => void) => () => void
}

/**
 * A store's state, at most once a frame unless a change is `urgent`. A server renders `initial`, and
 * so does hydration.
 */
export function useStore<State>(
  store: Store<State>,
  initial: State,
  urgent?: (before: State, now: State) => boolean,
): State {
  const [subscribe, read] = useMemo(() => {
    let shown = store.state

    function subscribe(render: () => void): () => void {
      let frame: number | undefined
      let timer: ReturnType<typeof setTimeout> | undefined
      function unschedule(): void {
        if (frame) cancelAnimationFrame(frame)
        clearTimeout(timer)
        frame = timer = undefined
      }
      function flush(): void {
        unschedule()
        shown = store.state
        render()
      }
      const stop = store.subscribe(() => {
        if (urgent?.(shown, store.state)) return flush()
        timer ??= setTimeout(flush, WITHOUT_FRAMES_MS)
        frame ??= globalThis.requestAnimationFrame?.(flush)
      })
      flush()
      return () => {
        stop()
        unschedule()
      }
    }

    return [subscribe, () => shown] as const
  }, [store, urgent])
  return useSyncExternalStore(subscribe, read, () => initial)
}
