import { Redis } from 'ioredis'
import { onTestFinished } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, type Setup } from '../support/gateway.js'
import { findProgram } from '../support/programs.js'
import { contractWith, rawAgent, type Script } from '../support/raw-agent.js'
import { startRedis } from '../support/redis.js'

export const missing = !findProgram('redis-server')
export const TAKEOVER_MS = 1_500

/** A Redis of the test's own, and a client with which to look into it. */
export async function ownRedis(flags?: string[]) {
  const server = await startRedis(tempFolder(), flags)
  const client = new Redis(server.url, { lazyConnect: true }).on('error', () => {})
  onTestFinished(() => {
    client.disconnect()
    return server.stop()
  })
  return { ...server, client }
}

/** A Redis, the agent `worker`, and the means to add gateways. Other keys are configuration. */
export async function cluster(script?: Script, setup: Setup = {}) {
  const { work, worker, resumable, store, flags, ...rest } = setup
  const redis = await ownRedis(flags)
  const agent = await rawAgent(script, { ...contractWith(work), resumable })
  const config = {
    ...rest,
    store: { type: 'redis', url: redis.url, ...store },
    agents: { worker: { ...agent.config, timeout_ms: 120_000, ...worker }, ...rest.agents },
  }
  return {
    redis,
    agent,
    config,
    /** A gateway in this process. The only gateway there is holds every run that starts. */
    node: () => startGateway(config),
    /** A gateway that can be sent signals, and may have further agents. */
    spawn: (agents?: object) =>
      spawnGateway({ ...config, agents: { ...config.agents, ...agents } }),
  }
}

export const readiness = async ({ url }: { url: string }) => (await fetch(`${url}/readyz`)).status
