import { Option, type Command } from 'commander'
import type { Client } from '../client/client.js'
import type { Run } from '../client/run.js'
import { errorPayload, PaperclipError } from '../protocol/failures.js'
import { closesQuestion, openQuestion } from '../protocol/fold.js'
import type { Priority, ResultPayload } from '../protocol/messages.js'
import { settle } from './answerer.js'
import { EXIT, report } from './exit.js'
import { readObject } from './input.js'
import { liveView } from './live-view.js'
import {
  collect,
  connect,
  examples,
  gatewayCommand,
  positiveInteger,
  type GatewayOptions,
} from './options.js'
import { line, printJson } from './terminal.js'

interface CallOptions extends GatewayOptions {
  context?: string
  timeoutMs?: number
  priority?: Priority
  id?: string
  answer?: string[]
}

export function callCommand(): Command {
  return gatewayCommand('call', 'the whole response, failed or not, in place of its data')
    .description('Run an action and print its result. Ctrl-C cancels the run.')
    .argument('<agent>', "the agent's id")
    .argument('<action>', 'one of its actions')
    .argument('[input]', 'JSON, @file, or - for stdin (default: stdin if it is piped, else {})')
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
    .addHelpText(
      'after',
      examples(
        `call documents summarize_document '{"document_id":"MIT"}'`,
        'call kline-analyzer analyze_range @range.json | jq .return_percent',
        `call contract-review review_contract '{"document_id":"MIT"}' --answer yes`,
      ),
    )
    .action(call)
}

async function call(
  agent: string,
  action: string,
  source: string | undefined,
  options: CallOptions,
) {
  try {
    const input = await readObject('input', source ?? (process.stdin.isTTY ? '{}' : '-'))
    const context = await readObject('context', options.context ?? '{}')
    const client = connect(options)
    const { timeoutMs: timeout_ms, priority, id: paperclip_id } = options
    const run = client.start(agent, action, input, { context, timeout_ms, priority, paperclip_id })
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

async function follow(client: Client, run: Run, answers: string[] = []): Promise<ResultPayload> {
  let interruptedAt: number | undefined
  function interrupt(): void {
    interruptedAt ??= performance.now()
    // Under npx one Ctrl-C arrives twice. A later one gives up waiting for the gateway.
    if (performance.now() - interruptedAt < 500) return void run.cancel('Ctrl-C')
    console.error(line(`\nThe run may still be going. To stop it: paperclip cancel ${run.id}`))
    process.exit(EXIT.cancelled)
  }
  process.on('SIGINT', interrupt)

  const view =
    process.stderr.isTTY && process.env.TERM !== 'dumb' ? liveView(process.stderr) : undefined
  let question: AbortController | undefined
  let settling: Promise<void> | undefined
  let asked = 0

  async function read(onRefused: (error: unknown) => void): Promise<ResultPayload> {
    for await (const event of run.events()) {
      if (closesQuestion(event)) {
        question?.abort()
        await settling
      }
      view?.show(event)
      // Another attempt asks its questions from the first.
      if (event.event === 'retrying') asked = 0
      if (event.event !== 'input_required') continue
      const given = answers[asked++]
      // A call that joins a run reads its old questions too.
      if (openQuestion(run.state) !== event.payload) continue
      question = new AbortController()
      settling = settle(client, run.id, event.payload, given, question.signal).catch(onRefused)
    }
    return run.result
  }

  try {
    return await new Promise((resolve, reject) => void read(reject).then(resolve, reject))
  } catch (error) {
    if (
      error instanceof PaperclipError &&
      error.code === 'unauthorized' &&
      run.state.events.length > 0
    ) {
      console.error(`The run goes on. To read the rest: paperclip logs ${run.id} --follow`)
    }
    throw error
  } finally {
    question?.abort()
    view?.close()
    process.off('SIGINT', interrupt)
  }
}
