import type { Command } from 'commander'
import { requireNode } from '../tooling/doctor/node.js'
import { whenStopped } from '../tooling/signals.js'
import { examples } from './options.js'
import { servingCommand, type ServeOptions } from './serve-options.js'
import { print } from './terminal.js'

export function devCommand(): Command {
  return servingCommand('dev')
    .description('Run the gateway, and take up each edit of its configuration or its agents.')
    .addHelpText('after', examples('dev --port 8000'))
    .action(dev)
}

async function dev({ config, port, host }: ServeOptions): Promise<void> {
  requireNode()
  const signal = whenStopped()
  const { develop } = await import('../tooling/dev/develop.js')
  await develop(config, { port, host }, print, signal)
}
