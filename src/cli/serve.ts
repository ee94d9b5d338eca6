import { resolve } from 'node:path'
import type { Command } from 'commander'
import { checkNode } from '../tooling/doctor/node.js'
import { examples } from './options.js'
import { servingCommand, type ServeOptions } from './serve-options.js'
import { line } from './terminal.js'

export function serveCommand(): Command {
  return servingCommand('serve')
    .description('run the gateway; SIGHUP reloads its agents')
    .addHelpText('after', examples('serve --config paperclip.yaml --port 8000'))
    .action(serve)
}

async function serve({ config, port, host }: ServeOptions): Promise<void> {
  const node = checkNode()
  if (node.status === 'failed') throw new Error(`${node.message} ${node.fix}`)

  const stopped = new Promise((stop) => process.on('SIGINT', stop).on('SIGTERM', stop))
  const opening = import('../gateway/index.js').then(({ createGateway }) => createGateway(config))
  // The gateway logs why a reload failed.
  process.on('SIGHUP', () => void opening.then((gateway) => gateway.reload()).catch(() => {}))

  const gateway = await opening
  try {
    await warnOfLowSpace(config)
    const url = await gateway.listen({ port, host })
    if (process.stderr.isTTY) process.stderr.write(`Paperclip is listening on ${url}\n`)
    await stopped
  } finally {
    await gateway.close()
  }
}

/** Opening the store and listening are the other local checks, and fail by themselves. */
async function warnOfLowSpace(file: string): Promise<void> {
  const { loadConfig } = await import('../gateway/config/load.js')
  const { checkSpace } = await import('../tooling/doctor/store.js')
  const { store, directory } = loadConfig(file)
  if (store.type !== 'sqlite') return
  const { status, message, fix } = checkSpace(resolve(directory, store.path))
  if (status !== 'ok') console.error(line(`warning: ${message} ${fix}`))
}
