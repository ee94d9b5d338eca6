import { userInfo } from 'node:os'
import { delimiter, dirname, isAbsolute, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, InvalidArgumentError, type Command } from 'commander'
import { pm2File } from '../tooling/service/pm2.js'
import { systemdUnit } from '../tooling/service/systemd.js'
import { WrongCall } from '../tooling/wrong-call.js'
import { examples } from './options.js'
import { servingCommand, type ServeOptions } from './serve-options.js'
import { print } from './terminal.js'

const MANAGERS = { systemd: systemdUnit, pm2: pm2File }

interface ServiceOptions extends ServeOptions {
  name: string
  user?: string
}

export function serviceCommand(): Command {
  return servingCommand('service')
    .description('Print a systemd unit or a pm2 file that runs this gateway.')
    .addArgument(new Argument('<manager>', 'what will run it').choices(Object.keys(MANAGERS)))
    .option('--name <name>', "the service's name", readName, 'paperclip')
    .option('--user <account>', 'who systemd runs it as (default: you)', readName)
    .addHelpText(
      'after',
      examples('service systemd > paperclip.service', 'service pm2 > paperclip.pm2.json'),
    )
    .action(service)
}

function readName(text: string): string {
  if (/^\w[\w.@-]*$/.test(text)) return text
  throw new InvalidArgumentError('Use letters, digits, "_", "-", "." and "@".')
}

async function service(manager: keyof typeof MANAGERS, options: ServiceOptions): Promise<void> {
  const { name, user, port, host } = options
  if (manager === 'pm2' && user) {
    throw new WrongCall('pm2 runs a service as whoever runs pm2. Leave out --user.')
  }
  const { stopMsOf } = await import('../tooling/service/service.js')
  const config = resolve(options.config)
  const args = ['serve', '--config', config]
  if (port !== undefined) args.push('--port', String(port))
  if (host !== undefined) args.push('--host', host)
  print(
    MANAGERS[manager]({
      name,
      user: user ?? userInfo().username,
      directory: dirname(config),
      node: process.execPath,
      script: fileURLToPath(new URL('main.js', import.meta.url)),
      args,
      path: searchPath(),
      stopMs: stopMsOf(options.config),
    }),
  )
}

/** This shell's PATH, so that agents find the same node and python, less what npx has added. */
function searchPath(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)]
  const kept = folders.filter((folder) => isAbsolute(folder) && !folder.includes('node_modules'))
  return [...new Set(kept)].join(delimiter)
}
