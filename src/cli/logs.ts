import type { Command } from 'commander'
import { isEnding } from '../protocol/flow.js'
import { clip } from '../protocol/json.js'
import { envelope, type RunEvent } from '../protocol/messages.js'
import { describeTool, describeUsage } from './describe.js'
import { connect, examples, gatewayCommand, type GatewayOptions } from './options.js'
import { line, print } from './terminal.js'

export function logsCommand(): Command {
  return gatewayCommand('logs', 'each event as its envelope, one a line')
    .description('Print every frame of one run, with the milliseconds between them.')
    .argument('<id>', "the run's paperclip_id")
    .option('-f, --follow', 'keep printing until the run ends')
    .addHelpText('after', examples('logs pc-8a3f1b9c-4d2e-4f5a-b6c7-d8e9f0a1b2c3 --follow'))
    .action(logs)
}

function describe({ event, payload }: RunEvent): string {
  if (event === 'queued' && payload.wake_at) return `sleeps until ${payload.wake_at}`
  if (event === 'paperclip_tool') return line(`${describeTool(payload)}  [${payload.id}]`)
  if (event === 'paperclip_usage') return line(describeUsage(payload))
  if (event !== 'paperclip_step') return JSON.stringify(payload)
  return `${JSON.stringify(payload.name)} ${payload.status} in ${Math.round(payload.duration_ms)} ms`
}

async function logs(id: string, options: GatewayOptions & { follow?: boolean }): Promise<void> {
  const client = connect(options)
  const run = await client.snapshot(id, { include_input: !options.json })
  let previous = Date.parse(run.created_at)

  function printFrame(seq: string, timestamp: string, name: string, text: string): void {
    const gap = `+${Math.max(0, Date.parse(timestamp) - previous)} ms`
    previous = Date.parse(timestamp)
    const shown = process.stdout.isTTY ? clip(text, 300) : text
    print(`${seq.padStart(4)}  ${timestamp}  ${gap.padStart(9)}  ${name.padEnd(15)}  ${shown}`)
  }

  const { agent_id, action, input, rerun_of } = run
  if (!options.json)
    printFrame('', run.created_at, 'request', JSON.stringify({ agent_id, action, input, rerun_of }))
  const last = options.follow ? Infinity : run.last_seq
  if (last > 0) {
    for await (const event of client.run(id).events()) {
      if (options.json) print(JSON.stringify(envelope('event', event)))
      else printFrame(String(event.seq), event.timestamp, event.event, describe(event))
      if (event.seq >= last) break
    }
  }
  if (!options.follow && !isEnding(run.status)) {
    console.error('The run has not ended. Add --follow to see the rest.')
  }
}
