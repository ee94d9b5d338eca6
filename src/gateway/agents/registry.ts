import type { Log } from '../log.js'
import { Agent, type AgentSpec } from './agent.js'
import type { Contracts } from './contracts.js'
import type { Limit, Store } from '../stores/wide-store.js'
import { within } from '../within.js'

const FIRST_TRY_MS = 10_000
const RETIRE_CHECK_MS = 500

/** The configured agents, and those that a reload has retired but live runs still need. */
export class AgentRegistry {
  readonly #store: Store
  readonly #contracts: Contracts
  readonly #log: Log
  #configured = new Map<string, Agent>()
  readonly #retired = new Set<Agent>()
  #retiring?: NodeJS.Timeout
  /** Resolves once each agent has been tried once. */
  tried: Promise<void> = Promise.resolve()

  constructor(store: Store, contracts: Contracts, log: Log) {
    this.#store = store
    this.#contracts = contracts
    this.#log = log
  }

  /** The agents that take new runs, in the order of the configuration. */
  get all(): ReadonlyMap<string, Agent> {
    return this.#configured
  }

  /** The agent for a run that already exists. */
  serving(id: string): Agent | undefined {
    return this.#configured.get(id) ?? [...this.#retired].findLast((agent) => agent.id === id)
  }

  async configure(specs: readonly AgentSpec[]): Promise<void> {
    const next = new Map<string, Agent>()
    const fresh: Agent[] = []
    for (const spec of specs) {
      const same = this.#configured.get(spec.id)
      const agent =
        same?.identity === spec.identity ? same : new Agent(spec, this.#contracts, this.#log)
      if (agent !== same) fresh.push(agent)
      next.set(spec.id, agent)
    }
    try {
      await Promise.all(fresh.map(async ({ backend }) => backend.vet?.()))
      for (const { id, settings } of specs) await next.get(id)!.configure(settings)
    } catch (error) {
      await Promise.all(fresh.map((agent) => agent.close()))
      throw error
    }
    for (const agent of this.#configured.values()) this.#retired.add(agent)
    for (const agent of next.values()) this.#retired.delete(agent)
    this.#configured = next
    this.tried = within(FIRST_TRY_MS, Promise.all([...next.values()].map((one) => one.refresh())))
    await this.#setLimits()
    this.#closeIdleLater()
  }

  async close(): Promise<void> {
    clearTimeout(this.#retiring)
    const agents = [...this.#configured.values(), ...this.#retired]
    this.#retired.clear()
    await Promise.all(agents.map((agent) => agent.close()))
  }

  #setLimits(): Promise<void> {
    const limits = new Map<string, Limit>()
    for (const { id, settings, backend } of [...this.#retired, ...this.#configured.values()]) {
      const slots = Math.min(settings.max_concurrent ?? Infinity, backend.capacity ?? Infinity)
      limits.set(id, { slots, share: settings.share })
    }
    return this.#store.setLimits(limits)
  }

  #closeIdleLater(): void {
    if (this.#retired.size === 0) return
    const check = async (): Promise<void> => {
      const load = await this.#store.load().catch(() => undefined)
      for (const agent of load ? this.#retired : []) {
        const needed = this.serving(agent.id) === agent && load!.has(agent.id)
        if (needed || agent.users > 0) continue
        await agent.close()
        if (this.#retired.delete(agent)) await this.#setLimits()
      }
      this.#retiring = undefined
      this.#closeIdleLater()
    }
    this.#retiring ??= setTimeout(() => void check(), RETIRE_CHECK_MS).unref()
  }
}
