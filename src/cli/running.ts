/** What `call` and `rerun` share: their options, and how a run is started and its result printed. */
import { Option, type Command } from 'commander'
import type { Client } from '../client/client.js'
import type { RunRequest } from '../client/runner.js'
import { errorPayload, PaperclipError } from '../protocol/failures.js'
import type { Priority } from '../protocol/messages.js'
import { report } from './exit.js'
import { follow } from './follow.js'
import { readObject } from './input.js'
import {
  collect,
  connect,
  gatewayCommand,
  positiveInteger,
  type GatewayOptions,
} from './options.js'
import { printJson } from './terminal.js'

export interface RunningOptions extends GatewayOptions {
  context?: string
  timeoutMs?: number
  priority?: Priority
  id?: string
  conversation?: string
  answer?: string[]
}

export function runningCommand(name: string): Command {
  return gatewayCommand(name, 'the whole response, failed or not, in place of its data')
    .option('--context <json>', "the run's context, as JSON or @file")
    .option('--timeout-ms <ms>', 'a limit on the whole run', positiveInteger)
    .addOption(
      new Option('--priority <level>', 'its place in a queue').choices(['low', 'normal', 'high']),
    )
    .option('--conversation <id>', 'makes the run a turn of this conversation')
    .option('--id <paperclip_id>', 'repeating a call under one id joins its run')
    .option(
      '--answer <value>',
      "the answer to the run's next question; repeat it for each",
      collect,
    )
}

export async function runAndPrint(
  options: RunningOptions,
  prepare: (client: Client) => Promise<RunRequest>,
): Promise<void> {
  try {
    const client = connect(options)
    const {
      agent_id,
      action,
      input,
      rerun_of,
      context: own,
      conversation_id: earlier,
    } = await prepare(client)
    const context = { ...own, ...(await readObject('context', options.context ?? '{}')) }
    const { timeoutMs: timeout_ms, priority, id: paperclip_id } = options
    const conversation_id = options.conversation ?? earlier
    const settings = { context, timeout_ms, priority, paperclip_id, rerun_of, conversation_id }
    const run = client.start(agent_id, action, input, settings)
    const response = await follow(client, run, options.answer)
    printJson(options.json ? response : response.data)
    if (response.status === 'partial') console.error('The result is partial.')
  } catch (error) {
    report(error)
    if (options.json && error instanceof PaperclipError) {
      printJson(errorPayload(error.failure, { paperclip_id: error.paperclip_id }))
    }
    // After a refused answer the run is still open, and its stream would keep the process alive.
    process.stdout.write('', () => process.exit())
  }
}
