import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { stringify } from 'yaml'
import { spawnNginx } from '../support/nginx-process.js'
import { startRedis } from '../support/redis.js'
import { gateway, ready, type Gateway } from './gateway.js'
import type { Fault, StartSystem } from './system.js'

const NODES = 3
const TAKEOVER_MS = 2_000

/** Three `paperclip serve` on one Redis, behind an nginx that gives each request to the next. */
export const cluster: StartSystem = async (config, folder) => {
  const closers: (() => Promise<void>)[] = []
  async function close() {
    for (const closer of closers.toReversed()) await closer()
  }

  try {
    const redis = await startRedis(folder, ['--appendfsync', 'always'])
    closers.push(redis.stop)
    const file = join(folder, 'paperclip.yaml')
    const nodes: Gateway[] = []
    for (let n = 1; n <= NODES; n++) nodes.push(await gateway(file, join(folder, `node-${n}.log`)))
    closers.push(...nodes.map((node) => node.close))
    const { url, stop } = await balance(nodes, folder)
    closers.push(stop)

    const store = { type: 'redis', url: redis.url, takeover_ms: TAKEOVER_MS }
    writeFileSync(file, stringify({ ...config, server: { internal_url: url }, store }))
    const allReady = async () => void (await Promise.all(nodes.map((node) => ready(node.url))))
    await Promise.all(nodes.map((node) => node.start()))
    await allReady()
    await ready(url)

    const picked = (pick: number) => nodes[Math.floor(pick * NODES)]
    /** What is left of `pick` once it has chosen a node sets the length. */
    const pause = (from: number, to: number) => (pick: number) =>
      picked(pick).pause(TAKEOVER_MS * (from + (to - from) * ((pick * NODES) % 1)))
    let stops = 0
    const faults: Record<string, Fault> = {
      kill_node: (pick) => picked(pick).restart('SIGKILL').then(allReady),
      stop_next_node: () => nodes[stops++ % NODES].restart('SIGTERM').then(allReady),
      short_pause: (pick) => pause(0.1, 0.9)(pick).then(allReady),
      long_pause: (pick) => pause(1.25, 2)(pick).then(allReady),
      async kill_redis(pick) {
        await redis.stop('SIGKILL')
        await sleep(pick * 1.5 * TAKEOVER_MS)
        await redis.start()
        await allReady()
      },
      cut_callers: async () => void (await Promise.all(nodes.map((node) => node.cut()))),
    }
    return { url, faults, close }
  } catch (error) {
    await close()
    throw error
  }
}

async function balance(nodes: Gateway[], folder: string) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const host = `127.0.0.1:${(probe.address() as AddressInfo).port}`
  await once(probe.close(), 'close')
  // By default nginx would shun a node for 10 s after a failure, and so soon shun them all.
  const servers = nodes.map(({ url }) => `server ${new URL(url).host} max_fails=0;`)
  const http = `upstream nodes { ${servers.join(' ')} }
    server { listen ${host}; location / { proxy_pass http://nodes; proxy_set_header Host $http_host; } }`
  return { url: `http://${host}`, stop: spawnNginx(folder, http, 'nginx.log') }
}
