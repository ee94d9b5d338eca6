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
  action?: string
  session?: string
  conversation?: string
  since?: string
  until?: string
  limit: number
  cursor?: string
}

export function runsCommand(): Command {
  return gatewayCommand('runs', 'the page of snapshots')
    .description('List runs, newest first.')
    .option('--agent <agent_id>', "only this agent's runs")
    .option('--action <action>', 'only runs of this action')
    .addOption(new Option('--status <status>', 'only runs in this state').choices(RUN_STATUSES))
    .option('--session <session_id>', "only this session's runs")
    .option('--conversation <id>', "only this conversation's turns")
    .option('--since <time>', 'only runs created from this UTC date or timestamp on')
    .option('--until <time>', 'only runs created before it')
    .option('--limit <count>', 'the most runs to list', positiveInteger, 20)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .addHelpText(
      'after',
      examples(
        'runs --agent documents --status failed',
        'runs --since 2025-03-01 --until 2025-03-02',
      ),
    )
    .action(async (options: RunsOptions) => {
      const { agent: agent_id, session: session_id, conversation: conversation_id } = options
      const { action, status, since, until, limit, cursor } = options
      const filter = { agent_id, action, status, session_id, conversation_id, since, until }
      const client = connect(options)
      const page = await client.runs({ ...filter, limit, cursor })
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
