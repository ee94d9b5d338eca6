import { useCallback } from 'react'
import type { CallOptions } from '../client/client.js'
import { optionsOf, requestOf, type Target } from '../client/create-runner.js'
import type { Runner, RunnerOptions, RunRequest } from '../client/runner.js'
import { IDLE } from '../client/state.js'
import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import { useLatest, useRunner } from './use-runner.js'
import { useView, type View } from './view.js'

/** The functions stay the same from one render to the next. */
export type AgentHook<Input = RunRequest, Data = unknown, Declared = Record<never, never>> = View<
  Data,
  Declared
> &
  Pick<Runner<Input, Data, Declared>, 'execute' | 'cancel' | 'retry' | 'reset' | 'answer'>

/** Runs an action when you call `execute`. The run goes on if the component unmounts. */
export function usePaperclipAgent<C extends Contract, A extends ActionName<C>>(
  contract: C,
  action: A,
  options?: RunnerOptions,
): AgentHook<InputOf<C, A>, OutputOf<C, A>, EventsOf<C, A>>
export function usePaperclipAgent<Data = unknown>(
  agent_id: string,
  action: string,
  options?: RunnerOptions,
): AgentHook<object | void, Data>
export function usePaperclipAgent<Data = unknown>(
  options?: RunnerOptions,
): AgentHook<RunRequest, Data>
export function usePaperclipAgent(...target: Target): unknown {
  const runner = useRunner(optionsOf(target))
  const latest = useLatest(target)
  const execute = useCallback(
    (given: object, options?: CallOptions) =>
      runner.execute(requestOf(latest.current, given), options),
    [runner, latest],
  )
  const { cancel, retry, reset, answer } = runner
  return { ...useView(runner, IDLE), execute, cancel, retry, reset, answer }
}
