import type { Command } from 'commander'
import type { Gateway } from '../gateway/gateway.js'
import { requireNode } from '../tooling/doctor/node.js'
import { examples } from './options.js'
import { servingCommand, type ServeOptions } from './serve-options.js'

export function serveCommand(): Command {
  return servingCommand('serve')
    .description('Run the gateway. SIGHUP reloads its agents, schedules and webhooks.')
    .addHelpText('after', examples('serve --config paperclip.yaml --port 8000'))
    .action(serve)
}

async function serve({ config, port, host }: ServeOptions): Promise<void> {
  requireNode()
  const stopped = new Promise((stop) => process.on('SIGINT', stop).on('SIGTERM', stop))
  const opening = open(config)
  // The gateway logs why a reload failed.
  process.on('SIGHUP', () => void opening.then((gateway) => gateway.reload()).catch(() => {}))

  const gateway = await opening
  try {
    const url = await gateway.listen({ port, host })
    if (process.stderr.isTTY) process.stderr.write(`Paperclip is listening on ${url}\n`)
    await stopped
  } finally {
    await gateway.close()
  }
}

async function open(file: string): Promise<Gateway> {
  const { openGateway } = await import('../gateway/gateway.js')
  const { warnOfLowSpace } = await import('../tooling/doctor/store.js')
  let starting = true
  return openGateway(file, {}, async (specs, config) => {
    if (starting) warnOfLowSpace(config, console.error)
    starting = false
    return specs
  })
}
