import type { Runner } from '../client/runner.js'
import type { RunnerState } from '../client/state.js'
import { isEnding } from '../protocol/flow.js'
import { useConnected, type Connected } from './use-connected.js'
import { useStore, type Store } from './use-store.js'

export interface View<Data = unknown, Declared = Record<never, never>> extends Connected {
  readonly state: RunnerState<Data, Declared>
  /** There is a run that has not ended, or `useAgent` is about to start one. */
  readonly loading: boolean
  /** The whole result. A partial one may lack any field, so it is only in `state`. */
  readonly data: Data | undefined
  /** The failure's message, ready to render. A cancelled run has none. */
  readonly error: string | undefined
}

export type RunHook<Data = unknown, Declared = Record<never, never>> = View<Data, Declared> &
  Pick<Runner, 'cancel' | 'answer'>

/** A click shows at once, and an ending is on the page by the time that `execute` resolves. */
const urgent = (before: RunnerState, now: RunnerState): boolean =>
  before.paperclip_id !== now.paperclip_id || isEnding(now.status)

export const useView = (store: Store<RunnerState>, initial: RunnerState): View => ({
  ...viewOf(useStore(store, initial, urgent)),
  ...useConnected(),
})

export function viewOf(state: RunnerState): Omit<View, 'connected'> {
  return {
    state,
    loading: state.status !== 'idle' && !isEnding(state.status),
    data: state.status === 'completed' && !state.partial ? state.data : undefined,
    error: state.status === 'failed' ? state.failure.error : undefined,
  }
}
