import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'
import { service, until } from './service.js'
import type { StartSystem } from './system.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** One `paperclip serve` on its SQLite store. */
export const oneGateway: StartSystem = async (config, folder) => {
  const file = join(folder, 'paperclip.yaml')
  const args = [main, 'serve', '--config', file, '--port', '0']
  const { url, start, restart, cut, close } = await service(args, join(folder, 'gateway.log'))
  const store = { type: 'sqlite', path: 'runs.db' }
  writeFileSync(file, stringify({ ...config, server: { internal_url: url }, store }))

  const isReady = async () => (await fetch(`${url}/readyz`).catch(() => undefined))?.ok === true
  const ready = () => until('the gateway to be ready', isReady)
  try {
    await start().then(ready)
  } catch (error) {
    await close()
    throw error
  }
  const faults = {
    kill_gateway: () => restart('SIGKILL').then(ready),
    stop_gateway: () => restart('SIGTERM').then(ready),
    cut_callers: cut,
  }
  return { url, faults, close }
}
