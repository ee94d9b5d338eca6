import { useMemo } from 'react'
import { ignore, quiet } from '../client/quiet.js'
import { IDLE, toState } from '../client/state.js'
import { initialSummary } from '../protocol/fold.js'
import { refusal } from '../protocol/failures.js'
import { useScope } from './provider.js'
import { useView, type RunHook } from './view.js'

const NO_RUN = {
  state: IDLE,
  subscribe: () => ignore,
  cancel: async () => {},
  answer: () => Promise.reject(refusal('conflict', 'There is no run, so no question is open.')),
}

/** Follows a run by its id, from its first event. Any number of components share one stream. */
export function useRun<Data = unknown, Declared = Record<never, never>>(
  id: string | null | undefined,
): RunHook<Data, Declared> {
  const scope = useScope()
  const [run, initial, answer] = useMemo(() => {
    const run = id ? scope.client.run(id) : NO_RUN
    const initial = id ? toState(initialSummary(id), []) : IDLE
    return [run, initial, (value: unknown) => quiet(run.answer(value))] as const
  }, [scope, id])
  return { ...useView(run, initial), cancel: run.cancel, answer } as RunHook<Data, Declared>
}
