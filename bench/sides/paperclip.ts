import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Rig, Server } from '../rig.js'
import { paperclipDialect, type Side } from './side.js'

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** The built command, with nothing configured but the agent and `more`. */
export function serve(rig: Rig, agent: Server, more: object = {}): Promise<Server> {
  const config = join(rig.newFolder(), 'paperclip.yaml')
  const agents = { bench: { type: 'http', url: agent.url } }
  writeFileSync(config, JSON.stringify({ agents, ...more }))
  return rig.start([COMMAND, 'serve', '--config', config, '--port', '0'])
}

export const paperclip: Side = { name: 'Paperclip, SQLite', start: serve, ...paperclipDialect }

export const withFullSync: Side = {
  name: 'Paperclip, SQLite, sync full',
  start: (rig, agent) => serve(rig, agent, { store: { type: 'sqlite', sync: 'full' } }),
  ...paperclipDialect,
}

export const onRedis = (url: string, gateways: number): Side => ({
  name: `Paperclip, Redis, ${gateways} gateway${gateways === 1 ? '' : 's'}`,
  async start(rig, agent) {
    const start = () => serve(rig, agent, { store: { type: 'redis', url } })
    const [first, ...others] = await Promise.all(Array.from({ length: gateways }, start))
    return { ...first!, peers: others }
  },
  ...paperclipDialect,
})

export const onPostgres = (url: string, schema?: string): Side => ({
  name: 'Paperclip, PostgreSQL',
  start: (rig, agent) => serve(rig, agent, { store: { type: 'postgres', url, schema } }),
  ...paperclipDialect,
})
