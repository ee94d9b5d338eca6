import type { Command } from 'commander'
import { examples } from './options.js'
import { readContracts, sourceCommand } from './sources.js'
import { printJson } from './terminal.js'

export function contractCommand(): Command {
  const command = sourceCommand('contract')
  return command
    .description("Print an agent's contract.")
    .option('--json', 'print JSON, which is the default')
    .addHelpText(
      'after',
      examples('contract contract.ts > contract.json', 'contract -- python3 agent.py'),
    )
    .action(async () => printJson((await readContracts(command))[0]))
}
