import type { Command } from 'commander'
import { examples } from './options.js'
import { runAndPrint, runningCommand, type RunningOptions } from './running.js'

export function rerunCommand(): Command {
  return runningCommand('rerun')
    .description('Start a failed or cancelled run again, with the steps that it completed.')
    .argument('<id>', "the earlier run's paperclip_id")
    .addHelpText('after', examples('rerun pc-8a3f1b9c-4d2e-4f5a-b6c7-d8e9f0a1b2c3'))
    .action((rerun_of: string, options: RunningOptions) =>
      runAndPrint(options, async (client) => {
        const earlier = await client.snapshot(rerun_of, { include_input: true })
        const { agent_id, action, input, session_id, conversation_id } = earlier
        return { agent_id, action, input, rerun_of, conversation_id, context: { session_id } }
      }),
    )
}
