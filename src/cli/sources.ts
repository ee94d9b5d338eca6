/** The arguments that say where contracts come from. */
import { Command } from 'commander'
import type { AgentContract } from '../protocol/messages.js'
import type { ContractSource } from '../tooling/source.js'
import { WrongCall } from '../tooling/wrong-call.js'

const HELP = `
A source is one of:
  contract.ts        a TypeScript or JavaScript module; contract.ts#name picks an export
  contract.json      a JSON or YAML file
  http://HOST/PATH   a running agent
  -- COMMAND...      a stdio agent, which is started and stopped; this comes last`

/** A command whose arguments are sources: each one's name, with what it is. */
export function sourceCommand(
  name: string,
  sources: Record<string, string> = { source: 'where the contract is' },
): Command {
  const command = new Command(name).addHelpText('after', HELP)
  const entries = Object.entries(sources)
  for (const [index, [source, what]] of entries.entries()) {
    command.argument(index === entries.length - 1 ? `<${source}...>` : `<${source}>`, what)
  }
  return command.usage(`[options] ${entries.map(([source]) => `<${source}>`).join(' ')}`)
}

/** The sources that a `sourceCommand` was called with. */
export function sourcesOf({ args, registeredArguments: { length } }: Command): ContractSource[] {
  // Commander drops the `--`, and passes on the words after it as they are.
  const dashes = process.argv.indexOf('--')
  const words = dashes < 0 ? [] : process.argv.slice(dashes + 1)
  const plain = args.slice(0, args.length - words.length)
  const sources = words.length > 0 ? [...plain, words] : plain
  if (sources.length === length) return sources
  const wanted = length === 1 ? 'one source' : `${length} sources`
  throw new WrongCall(`Give ${wanted}, not ${sources.length}. An agent's command goes after --.`)
}

/** The contract of each source, in order. */
export async function readContracts(command: Command): Promise<AgentContract[]> {
  const { readContract } = await import('../tooling/source.js')
  const contracts: AgentContract[] = []
  for (const source of sourcesOf(command)) contracts.push(await readContract(source))
  return contracts
}
