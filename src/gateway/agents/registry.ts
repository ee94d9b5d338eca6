import type { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import type { Log } from '../log.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import type { Limit, ValueStore } from '../stores/store.js'
import { within } from '../within.js'
import { Agent, type AgentSpec } from './agent.js'
import { Contracts, KEYS } from './contracts.js'

const FIRST_TRY_MS = 10_000
const EARLIER_ADDRESS_MS = 2_000
const RETIRE_CHECK_MS = 500

type Slots = Pick<Scheduler, 'setLimits' | 'load'>

/** May reject a new set of agents for their contracts. That of an agent that is away is undefined. */
export type VetContracts = (
  contractOf: (agentId: string) => Promise<CompiledContract | undefined>,
) => Promise<void>

/** The configured agents, and those that a reload has retired but live runs still need. */
export class AgentRegistry {
  readonly contracts: Contracts
  /** Resolves once each agent has been tried once. */
  tried: Promise<void> = Promise.resolve()
  readonly #values: ValueStore
  readonly #scheduler: Slots
  readonly #log: Log
  #configured = new Map<string, Agent>()
  readonly #retired = new Set<Agent>()
  #retiring?: NodeJS.Timeout
  #closed = false

  constructor(values: ValueStore, scheduler: Slots, log: Log) {
    this.contracts = new Contracts(values)
    this.#values = values
    this.#scheduler = scheduler
    this.#log = log
  }

  /** The agents that take new runs, in the order of the configuration. */
  get all(): ReadonlyMap<string, Agent> {
    return this.#configured
  }

  /** Every agent that is open, the retired ones first. */
  get open(): Agent[] {
    return [...this.#retired, ...this.#configured.values()]
  }

  /** The agent for a run that already exists: the one with that back end, if it is still open. */
  serving(id: string, backendId?: string): Agent | undefined {
    const configured = this.#configured.get(id)
    if (configured && (backendId ?? configured.backendId) === configured.backendId)
      return configured
    const retired = [...this.#retired].filter((agent) => agent.id === id)
    return (
      retired.findLast((agent) => agent.backendId === backendId) ?? configured ?? retired.at(-1)
    )
  }

  /**
   * Like `serving`, and also reaches an agent at an address that an earlier configuration gave it.
   * If nothing answers there, the agent has moved, and is sought where it is now.
   */
  async recall(id: string, backendId: string | undefined): Promise<Agent | undefined> {
    const isMissing = (agent?: Agent): agent is Agent =>
      agent?.spec.address !== undefined && backendId !== undefined && agent.backendId !== backendId
    if (!isMissing(this.serving(id, backendId))) return this.serving(id, backendId)
    const address = await this.#values.get(KEYS.address(backendId!))
    const agent = this.serving(id, backendId)
    if (address === undefined || !isMissing(agent) || this.#closed) return agent
    const spec = agent.spec.at!(address)
    if (!spec) return agent
    const earlier = new Agent(spec, this.contracts, this.#log)
    Object.assign(earlier, { retired: true, settings: agent.settings, current: agent.current })
    await within(EARLIER_ADDRESS_MS, earlier.refresh())
    if (earlier.health === 'up' && isMissing(this.serving(id, backendId)) && !this.#closed) {
      this.#retired.add(earlier)
      this.#closeIdleLater()
    } else await earlier.close()
    return this.serving(id, backendId)
  }

  /** Builds the new set beside the old one, and swaps it in whole. If it rejects, nothing has changed. */
  async configure(specs: readonly AgentSpec[], vet?: VetContracts): Promise<void> {
    const next = new Map<string, Agent>()
    const fresh: Agent[] = []
    const changes: (() => Promise<void>)[] = []
    try {
      for (const spec of specs) {
        const same = this.#configured.get(spec.id)
        const kept = same?.spec.identity === spec.identity
        next.set(spec.id, kept ? same : new Agent(spec, this.contracts, this.#log))
        if (!kept) fresh.push(next.get(spec.id)!)
      }
      await Promise.all(fresh.map(async ({ backend }) => backend.vet?.()))
      for (const { id, settings } of specs) changes.push(await next.get(id)!.prepare(settings))
      await vet?.(async (id) => {
        const { settings } = specs.find((spec) => spec.id === id)!
        let contract: CompiledContract | undefined
        const asked = next.get(id)!.contractUnder(settings)
        await within(
          FIRST_TRY_MS,
          asked.then((given) => (contract = given)),
        )
        return contract
      })
      await this.saveAddresses(fresh)
    } catch (error) {
      await Promise.all(fresh.map((agent) => agent.close()))
      throw error
    }

    for (const agent of this.#configured.values()) {
      agent.retired = next.get(agent.id) !== agent
      if (agent.retired) this.#retired.add(agent)
    }
    this.#configured = next
    const applied = changes.map((apply) => apply())
    this.tried = within(FIRST_TRY_MS, Promise.all([...next.values()].map((one) => one.refresh())))
    this.#closeIdleLater()
    await Promise.all([...applied, this.#setLimits()]).catch((error: unknown) => {
      this.#log.warn({ cause: messageOf(error) }, 'the agents are in use, but not yet all stored')
    })
  }

  /** Stores where these agents are, so that a later gateway can find their attempts. */
  async saveAddresses(agents: readonly Agent[]): Promise<void> {
    for (const { spec, backendId } of agents) {
      if (spec.address) await this.#values.set(KEYS.address(backendId), spec.address, 'keep')
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#retiring)
    const agents = this.open
    this.#retired.clear()
    await Promise.all(agents.map((agent) => agent.close()))
  }

  #setLimits(): Promise<void> {
    const limits = new Map<string, Limit>()
    for (const { id, settings, backend } of this.open) {
      const slots = Math.min(settings.max_concurrent ?? Infinity, backend.capacity ?? Infinity)
      limits.set(id, { slots, per_party: settings.max_concurrent_per_user, share: settings.share })
    }
    return this.#scheduler.setLimits(limits)
  }

  #closeIdleLater(): void {
    if (this.#retired.size === 0) return
    const closeIdle = async (): Promise<void> => {
      const load = await this.#scheduler.load()
      for (const agent of this.#retired) {
        const needed = this.serving(agent.id) === agent && load.has(agent.id)
        if (needed || agent.users > 0) continue
        this.#retired.delete(agent)
        await agent.close()
        await this.#setLimits()
      }
    }
    const again = (): void => {
      this.#retiring = undefined
      this.#closeIdleLater()
    }
    // If the store is failing, the next look tries again.
    this.#retiring ??= setTimeout(
      () => void closeIdle().then(again, again),
      RETIRE_CHECK_MS,
    ).unref()
  }
}
