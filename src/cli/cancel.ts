import type { Command } from 'commander'
import { EXIT } from './exit.js'
import { connect, examples, gatewayCommand, type GatewayOptions } from './options.js'
import { print, printJson } from './terminal.js'

export function cancelCommand(): Command {
  return gatewayCommand('cancel', "the run's snapshot")
    .description('Cancel a run. Exits with 1 if it had already completed or failed.')
    .argument('<id>', "the run's paperclip_id")
    .option('--reason <text>', "why; kept in the run's journal")
    .addHelpText('after', examples('cancel pc-8a3f1b9c-4d2e-4f5a-b6c7-d8e9f0a1b2c3'))
    .action(async (id: string, options: GatewayOptions & { reason?: string }) => {
      const run = await connect(options).cancel(id, options.reason)
      const tooLate = run.status === 'completed' || run.status === 'failed'
      if (tooLate) process.exitCode = EXIT.failed
      if (options.json) printJson(run)
      else print(tooLate ? `${id} had already ${run.status}.` : `${id} is cancelled.`)
    })
}
