/** These tests run on Redis. Those that the `postgres` project lists run on PostgreSQL too. */
import { join } from 'node:path'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { onPostgres, startGateway, type Setup } from '../support/gateway.js'
import { ownPostgres, ownRedis } from '../support/own-servers.js'
import { findProgram } from '../support/programs.js'
import { contractWith, rawAgent, type Script } from '../support/raw-agent.js'

export { ownRedis }

export const missing = !onPostgres && !findProgram('redis-server')
export const TAKEOVER_MS = 1_500

/** A store's server, the agent `worker`, and the means to add gateways. Other keys are configuration. */
export async function cluster(script?: Script, setup: Setup = {}) {
  const { flags, ...rest } = setup
  const redis = onPostgres ? undefined : await ownRedis(flags)
  const postgres = onPostgres ? await ownPostgres() : undefined
  const store = { type: redis ? 'redis' : 'postgres', url: (redis ?? postgres)!.url, ...rest.store }
  // Only this project's server is there.
  return { redis: redis!, postgres: postgres!, ...(await clusterOn(store, script, rest)) }
}

/** The same on a store that the test has prepared. */
export async function clusterOn(store: object, script?: Script, setup: Setup = {}) {
  const { work, worker, resumable, ...rest } = setup
  const agent = await rawAgent(script, { ...contractWith(work), resumable })
  const config = {
    ...rest,
    store,
    agents: { worker: { ...agent.config, timeout_ms: 120_000, ...worker }, ...rest.agents },
  }
  return {
    agent,
    config,
    /** A gateway in this process. The only gateway there is holds every run that starts. */
    node: (ownStore?: object) => startGateway({ ...config, store: { ...store, ...ownStore } }),
    /** A gateway that can be sent signals, and may have further agents. */
    spawn: (agents?: object) =>
      spawnGateway({ ...config, agents: { ...config.agents, ...agents } }),
  }
}

export const readiness = async ({ url }: { url: string }) => (await fetch(`${url}/readyz`)).status

const main = join(import.meta.dirname, '../../dist/cli/main.js')

/** Runs a command of `paperclip` to its end. */
export async function run(command: string, config: object, nodeFlags: string[] = []) {
  const args = [...nodeFlags, main, command, '-c', writeConfig(config, tempFolder()), '-p', '0']
  const { code, stdout, stderr } = await node(args).done
  return { code, text: stdout + stderr }
}

export const serveAndDoctor = (...args: [config: object, nodeFlags?: string[]]) =>
  Promise.all([run('serve', ...args), run('doctor', ...args)])
