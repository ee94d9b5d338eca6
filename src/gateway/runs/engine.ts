import type { Log } from '../log.js'
import type { AgentSpec } from './agent.js'
import { Agents } from './agents.js'
import { ParentClocks } from './clock.js'
import { Contracts } from './contracts.js'
import { Coordinator } from './coordinator.js'
import { DerivedIds } from './derived-ids.js'
import { Dispatcher } from './dispatcher.js'
import { Overload } from './overload.js'
import { ScopeTokens } from './scope-tokens.js'
import type { Observer, Services } from './services.js'
import type { RunSettings } from './settings.js'
import type { Store } from './store.js'

export interface EngineOptions<Watcher extends Observer> {
  store: Store
  specs: readonly AgentSpec[]
  settings: RunSettings
  log: Log
  observe(agents: Agents): Watcher
  gatewayUrl(): string | undefined
}

export interface Engine<Watcher extends Observer> {
  coordinator: Coordinator
  agents: Agents
  observer: Watcher
  /** Starts working on runs, beginning with those that an earlier gateway left. */
  start(): Promise<void>
  /** Stops working, and closes the agents and the store. */
  stop(): Promise<void>
}

/** Puts the coordinator together over a store and some agents. It owns the store from here on. */
export async function createEngine<Watcher extends Observer>(
  options: EngineOptions<Watcher>,
): Promise<Engine<Watcher>> {
  const { store, settings, log } = options
  const contracts = new Contracts(store)
  const agents = new Agents(store, contracts, log)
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
      coordinator: new Coordinator(services),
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
