import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createAuth, type Authenticate } from './auth/auth.js'
import { warnOfWeakAuth } from './auth/warnings.js'
import { ByteBudget } from './budget/budget.js'
import { agentSpecs } from './config/agent-specs.js'
import { loadConfig, type LoadedConfig } from './config/load.js'
import type { GatewayConfig } from './config/schema.js'
import { createFetchServer, type FetchServer } from './edges/fetch/server.js'
import { gatewayUrl, localUrl } from './edges/http/addresses.js'
import type { Site } from './edges/http/call.js'
import { createHandler, type Handler } from './edges/http/handler.js'
import { listen } from './edges/http/listen.js'
import { EDGES } from './edges/index.js'
import { openWebSocket } from './edges/websocket/edge.js'
import { routeUpgrades } from './edges/websocket/upgrades.js'
import { FileService } from './files/service.js'
import { gentleClose } from './gentle-close.js'
import { createLog, type LogDestination } from './log.js'
import { createMetrics } from './metrics.js'
import type { AgentSpec } from './agents/agent.js'
import { createEngine } from './engine.js'
import { keepSweeping } from './runs/retention.js'
import { vetSchedules } from './schedules/contracts.js'
import { Schedules } from './schedules/schedules.js'
import { StartupError } from './startup-error.js'
import { openStore } from './stores/index.js'

export interface GatewayOptions {
  /** Where the JSON log goes. The default is standard output. */
  log?: LogDestination
  /**
   * The app's own login, in place of `auth.jwt` and `auth.forward_url`. Gives the user's claims,
   * or nothing for a 401. It is not asked about an agent's scope token.
   */
  authenticate?: Authenticate
}

export interface Gateway {
  /** Serves on a port of its own, and gives its address. The defaults come from `server`. */
  listen(address?: { port?: number; host?: string }): Promise<string>
  /** Middleware for Express or `node:http`. Needs `authenticate` or `auth`, if only `none`. */
  middleware(): Handler
  /**
   * Serves the routes of `middleware()`, under the same rule about auth. Aborting the request or
   * cancelling the response's body is a disconnect. Agents can reach back only at
   * `server.internal_url` or `server.public_url`.
   */
  fetch: (request: Request) => Promise<Response>
  /** Begins to work on stored runs, which otherwise waits for `listen`, `middleware` or `fetch`. */
  start(): Promise<void>
  /** Lets WebSockets reach the middleware on the app's server. Its other upgrades are left alone. */
  attach(server: Server): void
  /** Resolves once each agent has been tried once. */
  ready(): Promise<void>
  /** Reads `agents`, `schedules` and `webhooks` again, without touching live runs. A faulty configuration changes nothing. */
  reload(config?: string | GatewayConfig): Promise<void>
  close(): Promise<void>
}

/**
 * Opens the store and starts the agents. Runs are taken up, those of an earlier gateway included,
 * once it listens or is mounted. `config` is the path of a paperclip.yaml, or the same as an object.
 */
export function createGateway(
  config: string | GatewayConfig,
  options: GatewayOptions = {},
): Promise<Gateway> {
  return openGateway(config, options, async (specs) => specs)
}

/** Not public. `choose` has the last word on the agents, at the start and at each reload. */
export async function openGateway(
  config: string | GatewayConfig,
  options: GatewayOptions,
  choose: (specs: AgentSpec[], config: LoadedConfig) => Promise<AgentSpec[]>,
): Promise<Gateway> {
  const ownLogin = Boolean(options.authenticate)
  const loaded = loadConfig(config, ownLogin)
  const { server: serverConfig, paperclip: settings } = loaded
  const log = createLog(settings.log_level, options.log)
  const store = await openStore(loaded.store, loaded.directory, log)
  const files = await FileService.open(loaded, store, log).catch(async (error: unknown) => {
    await store.close()
    throw error
  })
  const specsOf = (from: LoadedConfig) =>
    choose(agentSpecs(from, settings.max_message_bytes, log, files), from)
  let closeServer: (() => Promise<void>) | undefined
  let fetchServer: FetchServer | undefined
  let ownUrl = gatewayUrl(serverConfig)
  const budget = new ByteBudget(settings)
  const engine = await createEngine({
    store,
    files: files.collector,
    budget,
    specs: await specsOf(loaded),
    vet: vetSchedules(loaded.schedules, log),
    settings,
    log,
    observe: (agents, scheduler, webhooks) => createMetrics(agents, scheduler, budget, webhooks),
    gatewayUrl: () => ownUrl,
  })
  engine.webhooks.configure(loaded.webhooks)
  const auth = createAuth(loaded, engine.service, options.authenticate)
  warnOfWeakAuth(loaded, auth.on, log)
  const schedules = new Schedules({ ...engine, log }, loaded.schedules)
  const stopSweeping = keepSweeping(
    () => engine.sweep(settings.retention_ms, settings.conversation_retention_ms),
    settings.cleanup_interval_ms,
    log,
  )

  let starting = true
  let closing: Promise<void> | undefined
  let reloading: Promise<unknown> = Promise.resolve()
  const ready = engine.agents.tried.then(() => void (starting = false))
  const site: Site = {
    config: loaded,
    auth,
    budget,
    service: engine.service,
    files,
    schedules,
    webhooks: engine.webhooks,
    metrics: engine.observer,
    log,
    streams: new Set(),
    edges: [],
    unready() {
      if (closing) return 'it is stopping'
      if (!store.healthy) return 'its store is failing'
      return starting ? 'it is still trying its agents' : undefined
    },
  }

  async function close(): Promise<void> {
    stopSweeping()
    for (const edge of site.edges) edge.pause?.()
    await Promise.all([schedules.stop(), reloading])
    // The port stays open meanwhile, for /readyz and for the runs that are finishing.
    await engine.stop()
    site.stopped = true
    for (const end of site.streams) end()
    await new Promise(setImmediate)
    await Promise.all(site.edges.map(async (edge) => edge.close?.()))
    await Promise.all([closeServer?.(), fetchServer?.close()])
    files.close()
    await auth.close()
  }

  let started: Promise<void> | undefined
  async function start(): Promise<void> {
    if (closing) return
    await (started ??= engine.start().then(() => {
      schedules.start()
      for (const edge of site.edges) edge.start?.()
    }))
  }

  function middleware(): Handler {
    if (auth.localOnly) {
      throw new StartupError(
        'A mounted gateway is as public as its app. Configure auth, pass authenticate, or write "auth: none" to let anyone in.',
      )
    }
    void start()
    return createHandler(site, true)
  }

  function openFetchServer(): FetchServer {
    const server = createFetchServer(middleware(), log)
    if (!ownUrl) {
      log.warn(
        'Agents cannot call other agents, use files or call back, since gateway.fetch does not know its own address. Set server.internal_url.',
      )
    }
    return server
  }

  try {
    for (const open of [openWebSocket, ...EDGES]) {
      const edge = await open(site)
      if (edge) site.edges.push(edge)
    }
  } catch (error) {
    await close()
    throw error
  }

  return {
    async listen({ port = serverConfig.port, host = serverConfig.host } = {}) {
      if (closeServer) throw new StartupError('This gateway is already listening.')
      const server = await listen(
        { host, port, localOnly: auth.localOnly },
        createHandler(site, false),
      )
      routeUpgrades(server)
      closeServer = gentleClose(server)
      const { address: localAddress, port: localPort } = server.address() as AddressInfo
      const url = localUrl({ localAddress, localPort })
      ownUrl = gatewayUrl(serverConfig, { localAddress, localPort })
      await start()
      log.info({ url }, 'listening')
      return url
    },
    middleware,
    fetch: async (request) => (fetchServer ??= openFetchServer()).fetch(request),
    start,
    attach: routeUpgrades,
    ready: () => ready,
    reload(next = config) {
      const reloaded = reloading.then(async () => {
        if (closing) return
        const fresh = loadConfig(next, ownLogin)
        warnOfWeakAuth({ ...loaded, agents: fresh.agents }, auth.on, log)
        await engine.agents.configure(await specsOf(fresh), vetSchedules(fresh.schedules, log))
        schedules.configure(fresh.schedules)
        engine.webhooks.configure(fresh.webhooks)
        await engine.agents.tried
        log.info({ agents: [...engine.agents.all.keys()] }, 'agents reloaded')
      })
      reloading = reloaded.catch((error: Error) => {
        log.error({ cause: error.message }, 'reload failed; the agents stay as they were')
      })
      return reloaded
    },
    close: () => (closing ??= close()),
  }
}
