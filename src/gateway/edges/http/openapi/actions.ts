/** An agent's actions, as components of the OpenAPI document. */
import type { AgentContract, JsonSchema } from '../../../../protocol/messages.js'
import { compileSchema } from '../../../../protocol/validator.js'
import { embed, ref } from './embed.js'

interface Described {
  /** The contract, with a reference in the place of each schema. */
  contract: AgentContract
  schemas: Record<string, JsonSchema>
}

const described = new WeakMap<AgentContract, Described>()

/** The message `name`, with more said of its payload. */
export const narrowed = (name: string, payload: object) => ({
  allOf: [ref(name), { type: 'object', properties: { payload: { type: 'object', ...payload } } }],
})

export function describeAgent(contract: AgentContract): Described {
  if (!described.has(contract)) described.set(contract, describe(contract))
  return described.get(contract)!
}

function describe(contract: AgentContract): Described {
  const { agent_id } = contract
  const schemas: Described['schemas'] = {}
  const actions: AgentContract['actions'] = {}

  for (const [action, declared] of Object.entries(contract.actions)) {
    const name = `${agent_id}.${action}`
    const add = (part: string, schema: JsonSchema) => {
      Object.assign(schemas, embed(`${name}.${part}`, schema))
      return ref(`${name}.${part}`)
    }
    const input = add('input', declared.input ?? { type: 'object' })
    const output = add('output', declared.output ?? true)
    const events = Object.fromEntries(
      Object.entries(declared.events ?? {}).map(([event, of]) => [
        event,
        add(`event.${event}`, of),
      ]),
    )
    actions[action] = { ...declared, input, output, events }

    schemas[`${name}.request`] = {
      description: declared.description,
      ...narrowed('Request', {
        properties: { agent_id: { const: agent_id }, action: { const: action }, input },
        // A request with no input is read as one with `{}`.
        required: compileSchema(declared.input)({}) ? ['input'] : [],
      }),
    }
    schemas[`${name}.response`] = narrowed('Response', {
      properties: { status: { const: 'success' }, data: output },
    })
  }
  return { contract: { ...contract, actions }, schemas }
}
