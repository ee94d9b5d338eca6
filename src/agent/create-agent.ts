import { z } from 'zod'
import { CompiledContract } from '../protocol/compiled-contract.js'
import type { ActionName, Contract, ContractTypes, HandlerTypes } from '../protocol/contract.js'
import { check } from '../protocol/issues.js'
import { describeDetails, own } from '../protocol/json.js'
import { DEFAULT_MAX_MESSAGE_BYTES, MAX_TIMEOUT_MS } from '../protocol/limits.js'
import type { JsonObject } from '../protocol/messages.js'
import { nearestHint } from '../protocol/nearest.js'
import { Action, type UntypedHandler } from './action.js'
import { Dispatcher } from './dispatcher.js'
import type { Settings } from './outbox.js'
import type { PartialResult, Run } from './run.js'

type Outcome<Output> = Output | PartialResult<Output>

export type Handler<C extends Contract, A extends ActionName<C>> = (
  input: HandlerTypes<C, A>['input'],
  run: Run<HandlerTypes<C, A>['output'], HandlerTypes<C, A>['events']>,
) => Outcome<HandlerTypes<C, A>['output']> | PromiseLike<Outcome<HandlerTypes<C, A>['output']>>

export type Handlers<C extends Contract> = { [A in ActionName<C>]: Handler<C, A> }

export interface AgentOptions {
  /** Turns batching on: an event waits at most this long for others. Default: 50. */
  max_buffer_ms?: number
  /** Turns batching on: a batch leaves as soon as it has this many events. Default: 100. */
  max_events_per_batch?: number
  /** The largest message to take or send. Keep it equal to the gateway's. Default: 10 MiB. */
  max_message_bytes?: number
  /** The agent's `scope_secret` in the gateway. With it, only that gateway's messages are taken. */
  scope_secret?: string
}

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

const agentOptions = z.strictObject({
  max_buffer_ms: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  max_events_per_batch: z.int().min(1).optional(),
  max_message_bytes: z.int().min(1).optional(),
  scope_secret: z.string().optional(),
})

/** A gateway adds its own context to a request that may already be at its limit. */
const CONTEXT_ALLOWANCE_BYTES = 64 * 1024

function toSettings(options: AgentOptions): Settings {
  const checked = check(agentOptions, options)
  if (checked.details) throw new TypeError(`${describeDetails('options', checked.details)}.`)
  const { max_buffer_ms, max_events_per_batch, max_message_bytes, scope_secret } = checked.value
  // An unset variable must not quietly turn the check off.
  if ('scope_secret' in options && !scope_secret) {
    throw new TypeError('options/scope_secret is empty. Set it, or leave the option out.')
  }
  const batching = max_buffer_ms !== undefined || max_events_per_batch !== undefined
  return {
    scopeSecret: scope_secret,
    maxRequestBytes: max_message_bytes ?? DEFAULT_MAX_MESSAGE_BYTES + CONTEXT_ALLOWANCE_BYTES,
    maxMessageBytes: max_message_bytes ?? DEFAULT_MAX_MESSAGE_BYTES,
    batch: batching
      ? { maxMs: max_buffer_ms ?? 50, maxEvents: max_events_per_batch ?? 100 }
      : undefined,
  }
}
