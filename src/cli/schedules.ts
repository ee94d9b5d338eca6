import type { Command } from 'commander'
import { connect } from '../client/http/connection.js'
import type { ScheduleSummary } from '../gateway/schedules/schedule.js'
import type { Envelope } from '../protocol/messages.js'
import { examples, gatewayCommand, type GatewayOptions } from './options.js'
import { line, print, printJson, printTable } from './terminal.js'

interface SchedulesOptions extends GatewayOptions {
  fire?: string
}

export function schedulesCommand(): Command {
  return gatewayCommand('schedules', "the list, or the fired run's handshake")
    .description('List the schedules with their next ticks, or fire one now. For an admin.')
    .option('--fire <name>', "start this schedule's run now, and print its id")
    .addHelpText('after', examples('schedules', 'schedules --fire nightly-report'))
    .action((options: SchedulesOptions) =>
      options.fire === undefined ? list(options) : fire(options.fire, options),
    )
}

async function list({ url, token, json }: GatewayOptions): Promise<void> {
  const page = await connect({ url, token }).send<{ schedules: ScheduleSummary[] }>(
    '/schedules',
    {},
  )
  if (json) return printJson(page)
  if (page.schedules.length === 0) return console.error('No schedules.')
  const heading = ['NAME', 'CRON', 'TIME ZONE', 'ACTION', 'NEXT TICK', 'LAST RUN', 'STATUS']
  printTable([heading, ...page.schedules.map(toRow)])
}

/** Sent only once, since a repeat could start a second run. */
async function fire(name: string, { url, token, json }: GatewayOptions): Promise<void> {
  const { payload } = await connect({ url, token }).send<
    Envelope<'handshake', { paperclip_id: string }>
  >(`/schedules/${encodeURIComponent(name)}/runs`, { method: 'POST' })
  console.error(line(`To follow it: paperclip logs ${payload.paperclip_id} --follow`))
  if (json) printJson(payload)
  else print(payload.paperclip_id)
}

function toRow({ name, cron, timezone, agent_id, action, next_tick, last_run }: ScheduleSummary) {
  const next = next_tick.replace(/\.\d+/, '')
  const { paperclip_id = '', status = '' } = last_run ?? {}
  return [name, cron, timezone, `${agent_id}/${action}`, next, paperclip_id, status]
}
