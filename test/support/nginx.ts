import { expect, onTestFinished } from 'vitest'
import { tempFolder } from './folder.js'
import { spawnNginx } from './nginx-process.js'
import { reservePort } from './servers.js'

export { nginx } from './nginx-process.js'

/** A real nginx on loopback, with its default proxy settings plus `directives`. */
export async function startNginx(upstream: string, directives = ''): Promise<string> {
  const folder = tempFolder()
  const { port, url, release } = await reservePort()
  await release()
  const location = `location / { proxy_pass ${upstream}; ${directives} }`
  onTestFinished(spawnNginx(folder, `server { listen 127.0.0.1:${port}; ${location} }`))
  await expect.poll(async () => (await fetch(`${url}/healthz`)).status).toBe(200)
  return url
}
