import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { gateway, ready } from './gateway.js'
import type { StartSystem } from './system.js'

/** One `paperclip serve` on its SQLite store. */
export const oneGateway: StartSystem = async (config, folder) => {
  const file = join(folder, 'paperclip.yaml')
  const { url, start, restart, cut, close } = await gateway(file, join(folder, 'gateway.log'))
  const store = { type: 'sqlite', path: 'runs.db' }
  writeFileSync(file, stringify({ ...config, server: { internal_url: url }, store }))

  try {
    await start()
    await ready(url)
  } catch (error) {
    await close()
    throw error
  }
  const faults = {
    kill_gateway: () => restart('SIGKILL').then(() => ready(url)),
    stop_gateway: () => restart('SIGTERM').then(() => ready(url)),
    cut_callers: cut,
  }
  return { url, faults, close }
}
