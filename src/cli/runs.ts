import { Option, type Command } from 'commander'
import { RUN_STATUSES } from '../protocol/flow.js'
import type { RunSnapshot, RunStatus } from '../protocol/messages.js'
import {
  connect,
  examples,
  gatewayCommand,
  positiveInteger,
  type GatewayOptions,
} from './options.js'
import { line, printJson, printTable } from './terminal.js'

interface RunsOptions extends GatewayOptions {
  agent?: string
  status?: RunStatus
  session?: string
  limit: number
  cursor?: string
}

export function runsCommand(): Command {
  return gatewayCommand('runs', 'the page of snapshots')
    .description('List runs, newest first.')
    .option('--agent <agent_id>', "only this agent's runs")
    .addOption(new Option('--status <status>', 'only runs in this state').choices(RUN_STATUSES))
    .option('--session <session_id>', "only this conversation's runs")
    .option('--limit <count>', 'the most runs to list', positiveInteger, 20)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .addHelpText('after', examples('runs --agent documents --status failed'))
    .action(async (options: RunsOptions) => {
      const { agent: agent_id, session: session_id, status, limit, cursor } = options
      const client = connect(options)
      const page = await client.runs({ agent_id, session_id, status, limit, cursor })
      if (options.json) return printJson(page)
      if (page.runs.length === 0) return console.error('No runs.')
      printTable([['ID', 'AGENT', 'ACTION', 'STATUS', 'CREATED', 'TOOK'], ...page.runs.map(toRow)])
      if (page.next_cursor) console.error(line(`For older runs, add --cursor ${page.next_cursor}`))
    })
}

function toRow({ paperclip_id, agent_id, action, status, created_at, ended_at }: RunSnapshot) {
  const took = ended_at ? `${Date.parse(ended_at) - Date.parse(created_at)} ms` : ''
  return [paperclip_id, agent_id, action, status, created_at.replace(/\.\d+/, ''), took]
}
