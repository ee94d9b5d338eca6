import { CompiledContract } from '../protocol/compiled-contract.js'
import type { ActionName, Contract, ContractTypes, HandlerTypes } from '../protocol/contract.js'
import { own } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'
import { nearestHint } from '../protocol/nearest.js'
import { Action, type UntypedHandler } from './action.js'
import { Dispatcher } from './dispatcher.js'
import type { PartialResult, Run } from './run.js'
import { toSettings, type AgentOptions } from './settings.js'

type Outcome<Output> = Output | PartialResult<Output>

export type Handler<C extends Contract, A extends ActionName<C>> = (
  input: HandlerTypes<C, A>['input'],
  run: Run<HandlerTypes<C, A>['output'], HandlerTypes<C, A>['events']>,
) => Outcome<HandlerTypes<C, A>['output']> | PromiseLike<Outcome<HandlerTypes<C, A>['output']>>

export type Handlers<C extends Contract> = { [A in ActionName<C>]: Handler<C, A> }

export interface Agent<C extends Contract = Contract> {
  readonly contract: C
  /** For the transports; not a public interface. */
  readonly '~dispatcher': Dispatcher
}

/** The types of a contract that is plain JSON. */
type JsonTypes = Record<
  string,
  { input: JsonObject; output: unknown; events: Record<string, JsonObject> }
>

/**
 * Pairs each action of a contract with its handler. Serve the agent with `serveStdio`, `serveHttp`
 * or `httpHandler`. Throws if the contract or an option is bad, or the handlers do not match.
 */
export function createAgent<Types extends ContractTypes = JsonTypes>(
  contract: Contract<Types>,
  handlers: NoInfer<Handlers<Contract<Types>>>,
  options: AgentOptions = {},
): Agent<Contract<Types>> {
  const compiled = new CompiledContract(contract)
  const names = Object.keys(compiled.json.actions)
  const given = handlers as Record<string, UntypedHandler>
  const stray = Object.keys(given).find((name) => !compiled.action(name))
  if (stray !== undefined) {
    const hint = nearestHint(stray, names)
    throw new TypeError(`The handler "${stray}" matches no action of the contract${hint}.`)
  }

  const actions = new Map<string, Action>()
  for (const name of names) {
    const handler = own(given, name)
    if (typeof handler !== 'function') {
      throw new TypeError(`The action "${name}" has no handler. Add ${name}(input, run) { … }.`)
    }
    const definition = own(contract['~definitions'], name)
    actions.set(name, new Action(name, handler.bind(given), compiled.action(name)!, definition))
  }
  return { contract, '~dispatcher': new Dispatcher(compiled, actions, toSettings(options)) }
}
