import type { Command } from 'commander'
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
  const stop = new AbortController()
  // SIGHUP here is a terminal that has closed.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort())
  const { develop } = await import('../tooling/dev/develop.js')
  await develop(config, { port, host }, print, stop.signal)
}
