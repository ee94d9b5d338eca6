import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { inject, onTestFinished } from 'vitest'
import { createGateway, type GatewayOptions } from '../../src/gateway/index.js'
import { caller } from './caller.js'
import { tempFolder } from './folder.js'
import { contractWith, rawAgent, type Script } from './raw-agent.js'

export type Config = Record<string, any>

const [redisUrl, postgresUrl] = [inject('redisUrl'), inject('postgresUrl')]
export const onRedis = redisUrl !== undefined
export const onPostgres = postgresUrl !== undefined
/** Whether many gateways can have this project's store at once. */
export const onSharedStore = onRedis || onPostgres

/** The store of every gateway under test. Gateways given the same folder share their runs. */
export function storeFor(folder: string) {
  if (!onSharedStore) return { type: 'sqlite', path: join(folder, 'runs.db') }
  const name = `t${createHash('sha256').update(folder).digest('hex').slice(0, 16)}`
  if (onRedis) return { type: 'redis', url: redisUrl, prefix: name, takeover_ms: 2_000 }
  return { type: 'postgres', url: postgresUrl, schema: name, takeover_ms: 2_000 }
}

/** Adds the store, a handshake deadline that a busy machine can meet, and a quick stop. */
export const withTestDefaults = (config: Config, folder: string): Config => ({
  store: storeFor(folder),
  ...config,
  paperclip: { handshake_timeout_ms: 20_000, shutdown_grace_ms: 0, ...config.paperclip },
})

/** A gateway in this process that is not yet listening. It is closed when the test ends. */
export async function buildGateway(
  config: Config,
  folder = tempFolder(),
  options?: GatewayOptions,
) {
  const logs: any[] = []
  const gateway = await createGateway(withTestDefaults(config, folder), {
    ...options,
    log: { write: (line: string) => void logs.push(JSON.parse(line)) },
  })
  onTestFinished(() => gateway.close())
  return { instance: gateway, logs, folder }
}

/** A gateway in this process, listening and ready, with a caller for it. */
export async function startGateway(config: Config, folder?: string) {
  const built = await buildGateway(config, folder)
  const url = await built.instance.listen({ port: 0 })
  await built.instance.ready()
  return { ...built, ...caller(url) }
}

export interface Setup extends Config {
  /** The `work` action's part of the contract. */
  work?: object
  /** Settings for the agent `worker`. */
  worker?: object
}

/** The usual pair: a raw agent named `worker`, and a gateway. Other keys are configuration. */
export async function startPair(script?: Script, { work, worker, ...config }: Setup = {}) {
  const agent = await rawAgent(script, contractWith(work))
  const agents = { worker: { ...agent.config, ...worker }, ...config.agents }
  return { agent, gateway: await startGateway({ ...config, agents }) }
}
