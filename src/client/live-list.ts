import { MAX_PAGE_ITEMS } from '../protocol/limits.js'

/** Shows the first `limit` items of a list each time that they change. Returns the way to stop. */
type Watch<State> = (
  limit: number,
  show: (state: State) => void,
  report: (error: Error) => void,
) => () => void

/** The start of a list, kept live while someone is subscribed. `loadMore` adds `step` items. */
export function liveList<State, Actions>(
  state: State,
  step: number,
  actions: Actions,
  watch: Watch<State>,
) {
  let limit = step
  let watches = 0
  let changed: (() => void) | undefined
  let stop: (() => void) | undefined

  function restart(): void {
    const mine = ++watches
    const show = (next: State) => {
      // A page may still arrive for a watch that has been replaced.
      if (mine !== watches) return
      state = next
      changed?.()
    }
    const report = ({ message }: Error) => show({ ...state, loading: false, error: message })
    const stopNew = watch(Math.min(limit, MAX_PAGE_ITEMS), show, report)
    // The old watch stops second, so that a stream which both use stays open.
    stop?.()
    stop = stopNew
  }

  return {
    actions: {
      ...actions,
      loadMore(this: void): void {
        limit += step
        if (changed) restart()
      },
    },
    subscribe(listener: () => void): () => void {
      changed = listener
      restart()
      return () => {
        stop?.()
        changed = stop = undefined
      }
    },
    get state() {
      return state
    },
  }
}
