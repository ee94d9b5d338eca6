import type { Log } from './log.js'
import type { AgentSpec } from './agents/agent.js'
import { AgentRegistry } from './agents/registry.js'
import { ParentClocks } from './runs/clock.js'
import { Contracts } from './agents/contracts.js'
import { RunService } from './runs/service.js'
import { DerivedIds } from './runs/derived-ids.js'
import { Dispatcher } from './runs/dispatcher.js'
import { Overload } from './scheduler/overload.js'
import { ScopeTokens } from './runs/scope-tokens.js'
import type { Observer, Services } from './runs/services.js'
import type { RunSettings } from './agents/settings.js'
import type { Store } from './stores/wide-store.js'

export interface EngineOptions<Watcher extends Observer> {
  store: Store
  specs: readonly AgentSpec[]
  settings: RunSettings
  log: Log
  observe(agents: AgentRegistry): Watcher
  gatewayUrl(): string | undefined
}

export interface Engine<Watcher extends Observer> {
  service: RunService
  agents: AgentRegistry
  observer: Watcher
  /** Starts working on runs, beginning with those that an earlier gateway left. */
  start(): Promise<void>
  /** Stops working, and closes the agents and the store. */
  stop(): Promise<void>
}

/** Puts the run service together over a store and some agents. It owns the store from here on. */
export async function createEngine<Watcher extends Observer>(
  options: EngineOptions<Watcher>,
): Promise<Engine<Watcher>> {
  const { store, settings, log } = options
  const contracts = new Contracts(store)
  const agents = new AgentRegistry(store, contracts, log)
  const overload = new Overload(log)
  const close = async (): Promise<void> => {
    overload.stop()
    await agents.close()
    await store.close()
  }
  try {
    const tokens = await ScopeTokens.open(store)
    await agents.configure(options.specs)
    const observer = options.observe(agents)
    const gatewayUrl = (): string | undefined => options.gatewayUrl()
    const services: Services = {
      store,
      agents,
      contracts,
      tokens,
      ids: await DerivedIds.open(store),
      parentClocks: new ParentClocks(store),
      overload,
      settings,
      log,
      observer,
      repliers: new Map(),
      gatewayUrl,
    }
    const dispatcher = new Dispatcher(services)
    let started: Promise<void> | undefined
    return {
      service: new RunService(services),
      agents,
      observer,
      start: () => (started ??= store.work(dispatcher)),
      stop() {
        services.stopping = true
        return dispatcher.stop().finally(close)
      },
    }
  } catch (error) {
    await close()
    throw error
  }
}
