import type { Command } from 'commander'
import { examples } from './options.js'
import { readContracts, sourceCommand } from './sources.js'
import { print } from './terminal.js'

export function contractCommand(): Command {
  const command = sourceCommand('contract')
  return command
    .description("Print an agent's contract.")
    .option('--json', 'print JSON, which is the default')
    .addHelpText(
      'after',
      examples('contract contract.ts > contract.json', 'contract -- python3 agent.py'),
    )
    .action(async () => {
      const [contract] = await readContracts(command)
      // Indented in a pipe too, since the file is for committing and reviewing.
      print(JSON.stringify(contract, null, 2))
    })
}
