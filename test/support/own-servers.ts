/** Store servers that a test has to itself, until it ends. */
import { Redis } from 'ioredis'
import { onTestFinished } from 'vitest'
import { tempFolder } from './folder.js'
import { QUICK, startPostgres } from './postgres.js'
import { startRedis } from './redis.js'

/** With a client with which to look into it. */
export async function ownRedis(flags?: string[]) {
  const server = await startRedis(tempFolder(), flags)
  const client = new Redis(server.url, { lazyConnect: true }).on('error', () => {})
  onTestFinished(() => {
    client.disconnect()
    return server.stop()
  })
  return { ...server, client }
}

export async function ownPostgres(options: Parameters<typeof startPostgres>[0] = {}) {
  const server = await startPostgres({ ...options, settings: { ...QUICK, ...options.settings } })
  onTestFinished(() => server.close())
  return server
}
