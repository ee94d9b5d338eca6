import { Command, InvalidArgumentError } from 'commander'
import { examples } from './options.js'

interface ServeOptions {
  config: string
  port?: number
  host?: string
}

export function serveCommand(): Command {
  return new Command('serve')
    .description('run the gateway; SIGHUP reloads its agents')
    .option('-c, --config <file>', 'the configuration', 'paperclip.yaml')
    .option('-p, --port <number>', 'instead of server.port; 0 takes any free one', readPort)
    .option('--host <address>', 'instead of server.host')
    .addHelpText('after', examples('serve --config paperclip.yaml --port 8000'))
    .action(serve)
}

function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text)
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.')
}

async function serve({ config, port, host }: ServeOptions): Promise<void> {
  const stopped = new Promise((stop) => process.on('SIGINT', stop).on('SIGTERM', stop))
  const opening = import('../gateway/index.js').then(({ createGateway }) => createGateway(config))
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
