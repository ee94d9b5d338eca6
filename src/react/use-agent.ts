import { useEffect, useRef, useState } from 'react'
import { requestOf } from '../client/create-runner.js'
import { keyOf, type RunnerCore, type RunnerOptions } from '../client/runner.js'
import { IDLE } from '../client/state.js'
import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import type { AgentHook } from './use-paperclip-agent.js'
import { useLatest, useRunner } from './use-runner.js'
import { useView, viewOf } from './view.js'

interface Options extends RunnerOptions {
  /** While this is false, nothing runs. */
  enabled?: boolean
}

interface Untyped extends Options {
  /** The default is the first configured agent that has the action. */
  agent_id?: string
  action: string
  payload?: object
}

type Hook<Data, Declared = Record<never, never>> = Omit<AgentHook<never, Data, Declared>, 'execute'>

/**
 * Runs an action whenever its input changes, by value, and cancels the run that this replaces.
 * Unmounting cancels too, unless there is a `storage_key` to pick the run up by.
 */
export function useAgent<C extends Contract, A extends ActionName<C>>(
  contract: C,
  action: A,
  input: InputOf<C, A>,
  options?: Options,
): Hook<OutputOf<C, A>, EventsOf<C, A>>
export function useAgent<Data = unknown>(
  agent_id: string,
  action: string,
  input?: object,
  options?: Options,
): Hook<Data>
export function useAgent<Data = unknown>(request: Untyped): Hook<Data>
export function useAgent(
  first: Contract | string | Untyped,
  named?: string,
  given?: object,
  more?: Options,
): Hook<unknown> {
  const all = named === undefined ? (first as Untyped) : { ...more, action: named, payload: given }
  const { agent_id = '', action, payload, enabled = true, ...options } = all
  const request = requestOf([named ? first : agent_id, action], payload)
  const key = enabled && (keyOf({ ...options, ...request }) ?? 'not JSON')

  const runner = useRunner(options)
  const latest = useLatest(request)
  const view = useView(runner, IDLE)
  /** What was last asked for, and how many effects want it. */
  const asked = useRef<{ runner: RunnerCore; key: string | false; wanted: number }>(undefined)
  /** Whose state the runner holds. It lags a render behind a new input. */
  const [begun, setBegun] = useState<{ runner: RunnerCore; key: string | false }>()
  const keep = options.storage_key !== undefined

  useEffect(() => {
    const before = asked.current
    if (before?.runner !== runner || before.key !== key) {
      asked.current = { runner, key, wanted: 0 }
      if (key) void runner.resume(latest.current)
      else if (before?.runner === runner) runner.reset()
    }
    const mine = asked.current!
    setBegun(mine)
    mine.wanted++
    return () => {
      mine.wanted--
      // StrictMode mounts again in the same moment, and a new input has replaced the run by then.
      queueMicrotask(() => {
        const replaced = asked.current !== mine && asked.current?.runner === runner
        if (mine.wanted || replaced || keep) return
        const { status } = runner.state
        void runner.cancel('unmounted')
        // Effects also return after being hidden, and must then start what was cut short.
        if (asked.current === mine && status !== 'completed') asked.current = undefined
      })
    }
  }, [runner, key, keep, latest])

  const { cancel, retry, reset, answer } = runner
  const isCurrent = begun?.runner === runner && begun.key === key
  const shown = isCurrent ? view : { ...view, ...viewOf(IDLE), loading: enabled }
  return { ...shown, cancel, retry, reset, answer }
}
