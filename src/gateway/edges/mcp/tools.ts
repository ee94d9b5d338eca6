/** Actions as tools. They are read from the contracts each time, and so follow a reload. */
import { ProtocolError, ProtocolErrorCode, type Tool } from '@modelcontextprotocol/server'
import { clip } from '../../../protocol/json.js'
import type { AgentContract } from '../../../protocol/messages.js'
import { NAME } from '../../../protocol/names.js'
import { nearestHint } from '../../../protocol/nearest.js'
import type { Log } from '../../log.js'
import type { Call } from '../http/call.js'
import { toInputSchema, toOutputSchema } from './schemas.js'

const MAX_NAME_LENGTH = 128

export interface Target {
  agent_id: string
  action: string
  /** Absent if no contract declares the action. */
  tool?: Tool
}

type Declared = Required<Target>

export const badParams = (message: string): ProtocolError =>
  new ProtocolError(ProtocolErrorCode.InvalidParams, message)

const ambiguous = (targets: Target[]): string =>
  `could mean ${targets.map((one) => `"${one.action}" of "${one.agent_id}"`).join(' or ')}`

export class Tools {
  readonly #log: Log
  readonly #described = new WeakMap<AgentContract, Declared[]>()
  readonly #warned = new Set<string>()

  constructor(log: Log) {
    this.#log = log
  }

  list(call: Call): Tool[] {
    return [...this.#byName(call)].flatMap(([name, targets]) => {
      if (targets.length === 1 && name.length <= MAX_NAME_LENGTH) return targets[0]!.tool
      const fault = targets[1] ? ambiguous(targets) : `is over ${MAX_NAME_LENGTH} characters long`
      if (!this.#warned.has(name)) {
        this.#log.warn(`The MCP tool "${name}" is not listed, as it ${fault}. Rename the agent.`)
      }
      this.#warned.add(name)
      return []
    })
  }

  /** What a name stands for. Throws unless that is exactly one action. */
  async find(call: Call, name: string): Promise<Target> {
    const declared = this.#byName(call)
    const targets: Target[] = declared.get(name) ?? (await undeclared(call, name))
    if (targets.length === 1) return targets[0]!
    if (targets[1]) throw badParams(`The tool "${name}" ${ambiguous(targets)}. Rename an agent.`)
    throw badParams(`There is no tool "${clip(name)}"${nearestHint(name, declared.keys())}.`)
  }

  #byName({ site, caller }: Call): Map<string, Declared[]> {
    const byName = new Map<string, Declared[]>()
    for (const contract of site.service.contracts(caller)) {
      if (!this.#described.has(contract)) this.#described.set(contract, describe(contract))
      for (const target of this.#described.get(contract)!) {
        byName.set(target.tool.name, [...(byName.get(target.tool.name) ?? []), target])
      }
    }
    return byName
  }
}

function describe({ agent_id, actions, description: ofAgent }: AgentContract): Declared[] {
  return Object.entries(actions).map(([action, { description, idempotent, input, output }]) => ({
    agent_id,
    action,
    tool: {
      name: `${agent_id}__${action}`,
      description: description ?? `The action ${action} of ${agent_id}. ${ofAgent ?? ''}`.trim(),
      inputSchema: toInputSchema(input),
      outputSchema: toOutputSchema(output),
      annotations: { idempotentHint: idempotent ?? false },
    },
  }))
}

/** An agent may have no contract, or a newer one than the gateway has seen. */
async function undeclared({ site, caller }: Call, name: string): Promise<Target[]> {
  return (await site.service.health(caller))
    .filter(({ agent_id }) => name.startsWith(`${agent_id}__`))
    .map(({ agent_id }) => ({ agent_id, action: name.slice(agent_id.length + 2) }))
    .filter(({ action }) => NAME.test(action))
}
