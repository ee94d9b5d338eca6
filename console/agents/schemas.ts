import type { AgentContract } from 'paperclip-protocol'

/** An action's schemas, each with its title. */
export function schemasOf(contract: AgentContract, action: string): [string, unknown][] {
  const { input, output, events = {} } = contract.actions[action]!
  return [
    ['Input', input],
    ['Output', output],
    ...Object.entries(events).map(([name, one]): [string, unknown] => [`Event ${name}`, one]),
  ]
}
