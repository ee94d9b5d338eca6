import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { freePort } from '../support/free-port.js'
import { spawnNginx } from '../support/nginx-process.js'
import { gateway, ready, type Gateway } from './gateway.js'
import { NODES, postgres, redis, TAKEOVER_MS, type StartStore } from './shared-stores.js'
import type { Fault, StartSystem, System } from './system.js'

export const cluster: StartSystem = (config, folder) => startCluster(redis, config, folder)
export const postgresCluster: StartSystem = (config, folder) =>
  startCluster(postgres, config, folder)

/** Three `paperclip serve` on one store, behind an nginx that gives each request to the next. */
async function startCluster(
  startStore: StartStore,
  config: object,
  folder: string,
): Promise<System> {
  const closers: (() => Promise<void>)[] = []
  async function close() {
    for (const closer of closers.toReversed()) await closer()
  }

  try {
    const shared = await startStore(folder)
    closers.push(shared.close)
    const fileOf = (n: number, type: string) => join(folder, `node-${n + 1}.${type}`)
    const nodes: Gateway[] = []
    for (let n = 0; n < NODES; n++) nodes.push(await gateway(fileOf(n, 'yaml'), fileOf(n, 'log')))
    closers.push(...nodes.map((node) => node.close))
    const { url, stop } = await balance(nodes, folder)
    closers.push(stop)

    for (const n of nodes.keys()) {
      const store = { ...shared.settingsOf(n), takeover_ms: TAKEOVER_MS }
      writeFileSync(
        fileOf(n, 'yaml'),
        stringify({ ...config, server: { internal_url: url }, store }),
      )
    }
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
      cut_callers: async () => void (await Promise.all(nodes.map((node) => node.cut()))),
    }
    for (const [name, fault] of Object.entries(shared.faults)) {
      faults[name] = (pick) => fault(pick).then(allReady)
    }
    return { url, faults, close }
  } catch (error) {
    await close()
    throw error
  }
}

async function balance(nodes: Gateway[], folder: string) {
  const host = `127.0.0.1:${await freePort()}`
  // By default nginx would shun a node for 10 s after a failure, and so soon shun them all.
  const servers = nodes.map(({ url }) => `server ${new URL(url).host} max_fails=0;`)
  const http = `upstream nodes { ${servers.join(' ')} }
    server { listen ${host}; location / { proxy_pass http://nodes; proxy_set_header Host $http_host; } }`
  return { url: `http://${host}`, stop: spawnNginx(folder, http, 'nginx.log') }
}
