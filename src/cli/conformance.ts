import { Command, Option } from 'commander'
import { check } from '../protocol/issues.js'
import { describeDetails } from '../protocol/json.js'
import type { Question } from '../protocol/messages.js'
import type { Report, Target } from '../tooling/conformance/index.js'
import { whenStopped } from '../tooling/signals.js'
import { WrongCall } from '../tooling/wrong-call.js'
import { formOf } from './answer-text.js'
import { EXIT } from './exit.js'
import { readObject } from './input.js'
import { collect, duration, examples } from './options.js'
import { line, print, printJson, printTable } from './terminal.js'

interface ConformanceOptions {
  url?: string
  action: string
  input: string
  context?: string
  answer?: string[]
  scopeSecret?: string
  header?: string[]
  env?: string[]
  handshakeMs: number
  timeoutMs?: number
  json?: boolean
}

export function conformanceCommand(): Command {
  const secret = new Option('--scope-secret <secret>', 'for an agent that verifies tokens')
  return new Command('conformance')
    .description('Test an agent against the protocol. Runs the one action several times.')
    .usage('--action <name> [options] (--url <url> | -- <command...>)')
    .argument('[command...]', 'a stdio agent to start, after --')
    .option('--url <url>', "an HTTP agent's address")
    .requiredOption('--action <name>', 'the action to run; choose one that is safe to repeat')
    .option('--input <json>', 'its input, as JSON, @file, or - for stdin', '{}')
    .option('--context <json>', 'its context, as JSON or @file')
    .option('--answer <value>', "the answer to a run's next question; repeat it for each", collect)
    .addOption(secret.env('PAPERCLIP_SCOPE_SECRET'))
    .option('--header <header>', '"Name: value", for --url; may be repeated', collect)
    .option('--env <variable>', 'NAME=value, or NAME to pass on yours; may be repeated', collect)
    .option('--handshake-ms <ms>', "the handshake's deadline", duration, 500)
    .option('--timeout-ms <ms>', "a limit on each run (default: the action's, or 30000)", duration)
    .option('--json', 'print the report as JSON')
    .addHelpText(
      'after',
      examples(
        `conformance --url http://127.0.0.1:9000 --action count --input '{"text":"one two"}'`,
        'conformance --action count --input @input.json -- python3 agent.py',
      ),
    )
    .action(conformance)
}

async function conformance(command: string[], options: ConformanceOptions): Promise<void> {
  const target = await targetOf(command, options)
  const input = await readObject('input', options.input)
  const context = await readObject('context', options.context ?? '{}')
  const { checkConformance } = await import('../tooling/conformance/index.js')

  function answer({ question, schema }: Question, index: number): unknown {
    const form = formOf(schema)
    const given = options.answer?.[index]
    if (given !== undefined) return form.read(given)
    throw new WrongCall(`The action asks "${question}". Add --answer with ${form.hint}.`)
  }

  const signal = whenStopped()
  try {
    const report = await checkConformance(target, { ...options, input, context, answer, signal })
    if (options.json) printJson(report)
    else printReport(report)
    if (!report.ok) process.exitCode = EXIT.failed
  } catch (error) {
    // Its message may quote the agent.
    if (error instanceof WrongCall) throw new WrongCall(line(error.message))
    if (!signal.aborted) throw error
    process.exitCode = EXIT.cancelled
  }
}

async function targetOf(command: string[], options: ConformanceOptions): Promise<Target> {
  const { url, header = [], env = [] } = options
  if ((url === undefined) === !command[0]) {
    throw new WrongCall('Name one agent: either --url URL, or its command after "--".')
  }
  if (url === undefined) {
    if (header.length > 0) throw new WrongCall('--header is for --url. A command takes --env.')
    return { command, env: Object.fromEntries(env.map(variableOf)) }
  }
  if (env.length > 0) throw new WrongCall('--env is for a command. --url takes --header.')
  const values = await import('../gateway/config/values.js')
  const address = check(values.httpUrl, url)
  if (address.details) throw new WrongCall(`${describeDetails('--url', address.details)}.`)
  const headers = check(values.headers, Object.fromEntries(header.map(headerOf)))
  if (headers.details) throw new WrongCall(`${describeDetails('--header', headers.details)}.`)
  return { url: address.value, headers: headers.value }
}

function headerOf(text: string): [string, string] {
  const [name, ...rest] = text.split(':')
  if (rest.length === 0) throw new WrongCall('Write --header as "Name: value".')
  return [name!.trim(), rest.join(':').trim()]
}

function variableOf(text: string): [string, string] {
  const [name, ...rest] = text.split('=')
  const value = rest.length > 0 ? rest.join('=') : process.env[text]
  if (value === undefined) throw new WrongCall(`${text} is not set. Write --env ${text}=value.`)
  return [name!, value]
}

function printReport({ ok, results, log }: Report): void {
  printTable(
    results.map(({ status, rule, detail = '' }) =>
      status === 'fail' ? ['FAIL', rule, 'See below.'] : [status, rule, detail],
    ),
  )
  const having = (wanted: string) => results.filter(({ status }) => status === wanted)
  for (const { rule, requires, detail = '', sent, frame = '(nothing)' } of having('fail')) {
    print(`\nFAIL ${rule}: ${requires}\n  ${line(detail)}`)
    if (sent !== undefined) print(`  > ${line(sent)}`)
    print(`  < ${line(frame)}`)
  }
  if (!ok && log.length > 0) print(`\nThe end of its stderr:\n  ${log.map(line).join('\n  ')}`)
  const [passed, failed, skipped] = ['pass', 'fail', 'skip'].map((status) => having(status).length)
  print(`\n${passed} passed, ${failed} failed, ${skipped} skipped.`)
}
