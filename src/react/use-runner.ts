import { useInsertionEffect, useRef } from 'react'
import { runnerCore, type RunnerCore, type RunnerOptions } from '../client/runner.js'
import { useScope, type Scope } from './provider.js'

/** The value of the latest render that was committed, for functions that never change. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value)
  useInsertionEffect(() => void (latest.current = value))
  return latest
}

/** One runner for the component's life, and another if the client, user or storage key changes. */
export function useRunner(options: RunnerOptions): RunnerCore {
  const scope = useScope()
  const latest = useLatest(options)
  const { storage_key: key } = options
  const storage_key = key && scope.user ? `${key}:${scope.user}` : key
  // Not useMemo, which React may run again: a live run would be lost with its runner.
  const held = useRef<[Scope, string | undefined, RunnerCore]>(undefined)
  const [heldScope, heldKey] = held.current ?? []
  if (heldScope !== scope || heldKey !== storage_key) {
    const runner = runnerCore(scope.client, () => ({ ...latest.current, storage_key }))
    held.current = [scope, storage_key, runner]
  }
  return held.current![2]
}
