import { failure, messageOf } from './failures.js'
import { check } from './issues.js'
import { clip, describeDetails, findNonJson, hasMoreValuesThan, isObject } from './json.js'
import type { ActionContract, AgentContract, Failure, JsonSchema } from './messages.js'
import { nearestHint } from './nearest.js'
import * as schemas from './schemas.js'
import { compileSchema, type Validator } from './validator.js'

/** An agent's contract is compiled while runs wait, and each schema keeps its validator in memory. */
const MAX_ACTION_VALUES = 100_000
const MAX_SCHEMAS = 2_000

export interface CompiledAction {
  readonly declared: ActionContract
  readonly input: Validator
  readonly output: Validator
  readonly events: ReadonlyMap<string, Validator>
}

/** A contract that has been checked, with a validator for each of its schemas. */
export class CompiledContract {
  readonly json: AgentContract
  /** Why each action that was set aside cannot be used. Such an action is not in `json`. */
  readonly faults = new Map<string, string>()
  /** The contract with the actions that were set aside. */
  readonly source: unknown
  readonly #actions = new Map<string, CompiledAction>()

  /**
   * Throws an error that names the faulty part if `source` is not a contract. With `set aside`, a
   * fault within one action does not throw: that action refuses its calls, and the others work.
   */
  constructor(source: unknown, faultyActions: 'throw' | 'set aside' = 'throw') {
    const lenient = faultyActions === 'set aside' && isObject(source) && isObject(source.actions)
    const whole = readContract(lenient ? { ...source, actions: {} } : source)
    let schemaCount = 0
    for (const [name, action] of Object.entries(lenient ? source.actions! : whole.actions)) {
      try {
        if (lenient && hasMoreValuesThan(MAX_ACTION_VALUES, action)) {
          throw new Error(`contract/actions/${name} holds more than ${MAX_ACTION_VALUES} values`)
        }
        const { actions } = lenient
          ? readContract({ ...whole, actions: { [name]: action as unknown } })
          : whole
        const { input, output, events = {} } = actions[name]!
        const more = [input, output, ...Object.values(events)].filter(isObject).length
        if (lenient && schemaCount + more > MAX_SCHEMAS) {
          throw new Error(`the contract has more than ${MAX_SCHEMAS} schemas; split the agent`)
        }
        schemaCount += more
        this.#actions.set(name, compileAction(name, actions[name]!))
      } catch (error) {
        if (!lenient) throw error
        this.faults.set(name, clip(messageOf(error), 1000))
      }
    }
    const usable = [...this.#actions].map(([name, { declared }]) => [name, declared] as const)
    this.json = { ...whole, actions: Object.fromEntries(usable) }
    this.source = this.faults.size > 0 ? source : this.json
  }

  action(name: string): CompiledAction | undefined {
    return this.#actions.get(name)
  }

  /** Why this contract refuses a request, if it does. */
  refuse(name: string, input: unknown): Failure | undefined {
    const fault = this.faults.get(name)
    if (fault !== undefined) {
      const subject = `Action "${clip(name)}" of agent "${this.json.agent_id}"`
      return failure('tool_unavailable', `${subject} cannot be used until it is fixed: ${fault}.`)
    }
    const action = this.action(name)
    if (!action) {
      const hint = nearestHint(name, this.#actions.keys())
      const message = `Agent "${this.json.agent_id}" has no action "${clip(name)}"${hint}.`
      return failure('tool_unavailable', message)
    }
    const details = action.input(input)
    if (!details) return undefined
    const message = `The input does not fit "${name}": ${describeDetails('input', details)}.`
    return failure('invalid_payload', message, { details })
  }
}

function readContract(source: unknown): AgentContract {
  const nonJson = findNonJson(source)
  const checked = nonJson ? { details: [nonJson] } : check(schemas.contract, source)
  if (checked.details) throw new Error(describeDetails('contract', checked.details))
  return checked.value
}

function compileAction(name: string, declared: ActionContract): CompiledAction {
  const compile = (part: string, schema: JsonSchema | undefined): Validator => {
    try {
      return compileSchema(schema)
    } catch (cause) {
      const where = `contract/actions/${name}/${part}`
      throw new Error(`${where} is not valid JSON Schema: ${messageOf(cause)}`, { cause })
    }
  }
  const events = Object.entries(declared.events ?? {})
  return {
    declared,
    input: compile('input', declared.input),
    output: compile('output', declared.output),
    events: new Map(events.map(([event, as]) => [event, compile(`events/${event}`, as)])),
  }
}
