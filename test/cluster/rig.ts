import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, type Setup } from '../support/gateway.js'
import { ownRedis } from '../support/own-servers.js'
import { findProgram } from '../support/programs.js'
import { contractWith, rawAgent, type Script } from '../support/raw-agent.js'

export { ownRedis }

export const missing = !findProgram('redis-server')
export const TAKEOVER_MS = 1_500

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
