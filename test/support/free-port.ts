import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:net'

/**
 * A port on loopback, for a program that cannot choose its own. It is below those that the system
 * hands out, so that no connection takes it before the program starts, or while it restarts.
 */
export async function freePort(): Promise<number> {
  const port = randomInt(12_000, 32_000)
  const probe = createServer().listen(port, '127.0.0.1')
  try {
    await once(probe, 'listening')
  } catch (error: any) {
    if (error.code === 'EADDRINUSE') return freePort()
    throw error
  }
  await once(probe.close(), 'close')
  return port
}
