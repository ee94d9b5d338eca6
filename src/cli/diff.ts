import type { Command } from 'commander'
import type { Change } from '../tooling/diff/index.js'
import { EXIT } from './exit.js'
import { examples } from './options.js'
import { readContracts, sourceCommand } from './sources.js'
import { line, print, printJson } from './terminal.js'

export function diffCommand(): Command {
  const command = sourceCommand('diff', {
    old: 'the contract that callers rely on',
    new: 'the contract that is to replace it',
  })
  return command
    .description('Say what a new contract breaks for the callers of an old one.')
    .option('--strict', 'count warnings as breaking')
    .option('--json', 'print { compatible, breaking, warnings }')
    .addHelpText(
      'after',
      examples('diff released.json contract.ts', 'diff released.json -- python3 agent.py'),
    )
    .action(async (_old, _new, options: { strict?: boolean; json?: boolean }) => {
      const [older, newer] = await readContracts(command)
      const { diffContracts } = await import('../tooling/diff/index.js')
      const diff = diffContracts(older!, newer!, options.strict)
      if (!diff.compatible) process.exitCode = EXIT.failed
      if (options.json) return printJson(diff)
      printChanges('breaking', diff.breaking)
      printChanges('warning', diff.warnings)
      const count = diff.breaking.length
      print(count === 0 ? 'Compatible.' : `${count} breaking change${count === 1 ? '' : 's'}.`)
    })
}

function printChanges(level: string, changes: Change[]): void {
  for (const { path, message } of changes) {
    print(line(`${level}: ${path.replace(/^\/(actions\/)?/, '')} ${message}`))
  }
}
