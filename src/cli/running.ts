/** What `call` and `rerun` share: their options, and how a run is started and its result printed. */
import { Option, type Command } from 'commander'
import type { Client } from '../client/client.js'
import type { Run } from '../client/run.js'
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
import { line, print, printJson } from './terminal.js'

export interface RunningOptions extends GatewayOptions {
  context?: string
  timeoutMs?: number
  priority?: Priority
  id?: string
  answer?: string[]
  /** Only `call` has these two. */
  conversation?: string
  startAt?: string
}

export function runningCommand(name: string): Command {
  return gatewayCommand(name, 'the whole response, failed or not, in place of its data')
    .option('--context <json>', "the run's context, as JSON or @file")
    .option('--timeout-ms <ms>', 'a limit on the whole run', positiveInteger)
    .addOption(
      new Option('--priority <level>', 'its place in a queue').choices(['low', 'normal', 'high']),
    )
    .option('--id <paperclip_id>', 'repeating a call under one id joins its run')
    .option(
      '--answer <value>',
      "the answer to the run's next question; repeat it for each",
      collect,
    )
}

/** Prints the run's id and exits. If it waited, a Ctrl-C hours before the start would cancel the run. */
async function leaveForLater(client: Client, run: Run, { json }: RunningOptions): Promise<void> {
  await run.events().next()
  const snapshot = await client.snapshot(run.id)
  const when = snapshot.wake_at ? `at ${snapshot.wake_at}` : 'now'
  console.error(line(`It starts ${when}. To follow it: paperclip logs ${run.id} --follow`))
  if (json) printJson(snapshot)
  else print(run.id)
  exitOnceWritten()
}

/** The stream of a run that is still open would keep the process alive. */
const exitOnceWritten = (): void => void process.stdout.write('', () => process.exit())

export async function runAndPrint(
  options: RunningOptions,
  prepare: (client: Client) => Promise<RunRequest>,
): Promise<void> {
  try {
    const client = connect(options)
    const { agent_id, action, input, ...own } = await prepare(client)
    const run = client.start(agent_id, action, input, {
      context: { ...own.context, ...(await readObject('context', options.context ?? '{}')) },
      timeout_ms: options.timeoutMs,
      priority: options.priority,
      paperclip_id: options.id,
      rerun_of: own.rerun_of,
      conversation_id: options.conversation ?? own.conversation_id,
      start_at: options.startAt,
    })
    if (options.startAt !== undefined) return await leaveForLater(client, run, options)
    const response = await follow(client, run, options.answer)
    printJson(options.json ? response : response.data)
    if (response.status === 'partial') console.error('The result is partial.')
  } catch (error) {
    report(error)
    if (options.json && error instanceof PaperclipError) {
      printJson(errorPayload(error.failure, { paperclip_id: error.paperclip_id }))
    }
    exitOnceWritten()
  }
}
