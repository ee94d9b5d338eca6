import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import type { Client } from './client.js'
import { runnerCore, type Runner, type RunnerOptions, type RunRequest } from './runner.js'

/** The arguments that bind a runner or a hook to one action, or the options alone. */
export type Target = [
  agent?: Contract | string | RunnerOptions,
  action?: string,
  options?: RunnerOptions,
]

export const optionsOf = ([agent, action, options]: Target): RunnerOptions =>
  (action === undefined ? (agent as RunnerOptions | undefined) : options) ?? {}

/** With a target, `execute` takes the input alone. Without one, it takes the whole request. */
export function requestOf([agent, action]: Target, given: object | undefined): RunRequest {
  if (action === undefined) return given as RunRequest
  const agent_id = typeof agent === 'string' ? agent : (agent as Contract).agent_id
  return { agent_id, action, input: given }
}

/** The state behind `usePaperclipAgent`, for a store such as Zustand or Jotai, or for no framework. */
export function createRunner<C extends Contract, A extends ActionName<C>>(
  client: Client,
  contract: C,
  action: A,
  options?: RunnerOptions,
): Runner<InputOf<C, A>, OutputOf<C, A>, EventsOf<C, A>>
export function createRunner<Data = unknown>(
  client: Client,
  agent_id: string,
  action: string,
  options?: RunnerOptions,
): Runner<object, Data>
export function createRunner(client: Client, options?: RunnerOptions): Runner
export function createRunner(client: Client, ...target: Target): Runner<never> {
  const core = runnerCore(client, () => optionsOf(target))
  const { subscribe, retry, cancel, answer, reset } = core
  return {
    subscribe,
    retry,
    cancel,
    answer,
    reset,
    get state() {
      return core.state
    },
    execute: (given, options) => core.execute(requestOf(target, given), options),
  }
}
