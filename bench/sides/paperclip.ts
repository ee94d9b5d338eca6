import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { echo } from '../calls.js'
import type { Side } from './side.js'

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** The built command, with nothing configured but the agent. */
export const paperclip: Side = {
  name: 'Paperclip, SQLite',
  start(rig, agent) {
    const config = join(rig.newFolder(), 'paperclip.yaml')
    writeFileSync(config, JSON.stringify({ agents: { bench: { type: 'http', url: agent.url } } }))
    return rig.start([COMMAND, 'serve', '--config', config, '--port', '0'])
  },
  echo,
}
