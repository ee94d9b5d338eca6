import { Command, InvalidArgumentError } from 'commander'

export interface ServeOptions {
  config: string
  port?: number
  host?: string
}

/** A command that takes the flags of `serve`. */
export function servingCommand(name: string): Command {
  return new Command(name)
    .option('-c, --config <file>', 'the configuration', 'paperclip.yaml')
    .option('-p, --port <number>', 'instead of server.port; 0 takes any free one', readPort)
    .option('--host <address>', 'instead of server.host')
}

function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text)
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.')
}
