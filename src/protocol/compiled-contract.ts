import { failure, messageOf } from './failures.js'
import { check } from './issues.js'
import { clip, describeDetails, findNonJson } from './json.js'
import type { ActionContract, AgentContract, Failure, JsonSchema } from './messages.js'
import { nearestHint } from './nearest.js'
import * as schemas from './schemas.js'
import { compileSchema, type Validator } from './validator.js'

export interface CompiledAction {
  readonly declared: ActionContract
  readonly input: Validator
  readonly output: Validator
  readonly events: ReadonlyMap<string, Validator>
}

/** A contract that has been checked, with a validator for each of its schemas. */
export class CompiledContract {
  readonly json: AgentContract
  readonly #actions = new Map<string, CompiledAction>()

  /** Throws an error that names the faulty part if `source` is not a contract. */
  constructor(source: unknown) {
    const nonJson = findNonJson(source)
    const checked = nonJson ? { details: [nonJson] } : check(schemas.contract, source)
    if (checked.details) throw new Error(describeDetails('contract', checked.details))
    this.json = checked.value

    for (const [name, declared] of Object.entries(this.json.actions)) {
      const compile = (part: string, schema: JsonSchema | undefined): Validator => {
        try {
          return compileSchema(schema)
        } catch (cause) {
          const where = `contract/actions/${name}/${part}`
          throw new Error(`${where} is not valid JSON Schema: ${messageOf(cause)}`, { cause })
        }
      }
      const events = Object.entries(declared.events ?? {})
      this.#actions.set(name, {
        declared,
        input: compile('input', declared.input),
        output: compile('output', declared.output),
        events: new Map(events.map(([event, as]) => [event, compile(`events/${event}`, as)])),
      })
    }
  }

  action(name: string): CompiledAction | undefined {
    return this.#actions.get(name)
  }

  /** Why this contract refuses a request, if it does. */
  refuse(name: string, input: unknown): Failure | undefined {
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
