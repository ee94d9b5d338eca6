import { Option, type Command } from 'commander'
import { declaresFiles } from '../protocol/file-reference.js'
import { own } from '../protocol/json.js'
import { withFiles } from './file-paths.js'
import { readObject } from './input.js'
import { examples } from './options.js'
import { runAndPrint, runningCommand, type RunningOptions } from './running.js'

export function callCommand(): Command {
  return runningCommand('call')
    .description('Run an action and print its result. Ctrl-C cancels the run.')
    .argument('<agent>', "the agent's id")
    .argument('<action>', 'one of its actions')
    .argument('[input]', 'JSON, @file, or - for stdin (default: stdin if it is piped, else {})')
    .option('--conversation <id>', 'makes the run a turn of this conversation')
    .addOption(
      new Option(
        '--start-at <time>',
        'parks the run until then, and prints its id without waiting',
      ).conflicts('answer'),
    )
    .addHelpText(
      'after',
      examples(
        `call documents summarize_document '{"document_id":"MIT"}'`,
        `call documents summarize_document '{"file":"./lease.pdf"}'`,
        'call kline-analyzer analyze_range @range.json | jq .return_percent',
        `call contract-review review_contract '{"document_id":"MIT"}' --answer yes`,
        `call reports build '{}' --start-at 2030-03-01T09:30:00+01:00`,
        `call support chat '{"messages":[{"role":"user","content":"Hi"}]}' --conversation c1`,
      ),
    )
    .action(
      (agent_id: string, action: string, source: string | undefined, options: RunningOptions) =>
        runAndPrint(options, async (client) => {
          const input = await readObject('input', source ?? (process.stdin.isTTY ? '{}' : '-'))
          // If the contracts cannot be had, the call itself will say why.
          const contracts = await client.agents().catch(() => [])
          const actions = contracts.find((one) => one.agent_id === agent_id)?.actions
          const schema = own(actions, action)?.input
          if (!declaresFiles(schema)) return { agent_id, action, input }
          return { agent_id, action, input: (await withFiles(input, schema)) as object }
        }),
    )
}
