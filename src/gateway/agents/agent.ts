import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import type { Log } from '../log.js'
import type { Backend } from '../backends/backend.js'
import { digestOf, type Contracts, type Pinned } from './contracts.js'
import { CACHE, isIdempotent, type AgentSettings } from './settings.js'

const PROBE_MIN_MS = 250
const PROBE_MAX_MS = 5_000

export interface AgentSpec {
  id: string
  settings: AgentSettings
  /** Equal for two specs whose back end is the same, so that a reload can keep it. */
  identity: string
  connect(lost: () => void, changed?: () => void): Backend
  /** Where the agent is, if its attempts can outlive the gateway. It is stored, so it has no headers. */
  address?: string
  /** The same agent at the `address` of an earlier configuration, unless that is where it is now. */
  at?(address: string): AgentSpec | undefined
}

/** One configured agent: its back end, its contract, and whether it is up. */
export class Agent {
  readonly id: string
  readonly spec: AgentSpec
  readonly backend: Backend
  /** Stored with each attempt, so that its cancel and its next holder reach the same back end. */
  readonly backendId: string
  settings: AgentSettings
  /** The latest contract. An attempt keeps the one that it began with. */
  current?: Pinned
  health: 'unknown' | 'up' | 'down' = 'unknown'
  /** Why it is down. May hold an internal address. */
  problem?: string
  /** Attempts that are using the back end. */
  users = 0
  /** A reload has replaced or removed it, so its contract is no longer the agent's latest. */
  retired = false

  readonly #contracts: Contracts
  readonly #log: Log
  #asking?: Promise<void>
  #askedAt = 0
  #described?: string
  #probe?: NodeJS.Timeout
  #probeMs = PROBE_MIN_MS
  #closed = false

  constructor(spec: AgentSpec, contracts: Contracts, log: Log) {
    this.id = spec.id
    this.spec = spec
    this.backendId = digestOf(spec.address ?? spec.identity)
    this.settings = spec.settings
    this.#contracts = contracts
    this.#log = log.child({ agent_id: spec.id })
    this.backend = spec.connect(
      () => this.markDown('its process ended'),
      () => void this.#changed(),
    )
  }

  get reattaches(): boolean {
    return this.backend.reattaches
  }

  /**
   * Does all of taking new settings that can fail, and changes nothing. Gives the function that makes
   * the change. The contract is the configured one, or else the last one that the agent gave.
   */
  async prepare(settings: AgentSettings): Promise<() => Promise<void>> {
    const fixed = this.#fixedContract(settings)
    const pinned = await (fixed ? this.#contracts.save(fixed) : this.#contracts.latest(this.id))
    return async () => {
      this.settings = settings
      this.#described = undefined
      if (fixed) return this.#pin(pinned!, true)
      this.current ??= pinned
      this.#warnOfUnsafeFallback()
    }
  }

  /** The contract that it would have now under these settings, unless it is away. Changes nothing. */
  async contractUnder(settings: AgentSettings): Promise<CompiledContract | undefined> {
    try {
      const fixed = this.#fixedContract(settings)
      if (fixed) return fixed
      const described = await this.backend.describe()
      return described === undefined ? undefined : this.#compile(described)
    } catch {
      return undefined
    }
  }

  /** Asks for the contract, unless that was done in the last `maxAgeMs`. Never rejects. */
  refresh(maxAgeMs = 0): Promise<void> {
    if (!this.#asking && Date.now() - this.#askedAt >= maxAgeMs) {
      this.#asking = this.#ask().finally(() => {
        this.#asking = undefined
        this.#askedAt = Date.now()
      })
    }
    return this.#asking ?? Promise.resolve()
  }

  /** Notes that the agent is away, and keeps asking for it until it is back. */
  markDown(problem: string): void {
    if (this.#closed) return
    if (this.health !== 'down') this.#log.warn({ cause: problem }, 'agent is down')
    this.health = 'down'
    this.problem = problem
    this.#probe ??= setTimeout(() => {
      this.#probe = undefined
      this.#probeMs = Math.min(this.#probeMs * 2, PROBE_MAX_MS)
      void this.refresh()
    }, this.#probeMs).unref()
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#probe)
    await this.backend.close()
  }

  async #changed(): Promise<void> {
    // An answer that is already on its way may be from before the change.
    await this.#asking
    if (!this.#closed) await this.refresh()
  }

  async #ask(): Promise<void> {
    try {
      const described = await this.backend.describe()
      if (!this.settings.contract) await this.#adopt(described)
    } catch (error) {
      return this.markDown(messageOf(error))
    }
    if (this.health !== 'up') {
      this.#log.info({ agent_version: this.current?.contract.json.version }, 'agent is up')
    }
    this.health = 'up'
    this.problem = undefined
    this.#probeMs = PROBE_MIN_MS
  }

  async #adopt(described: unknown): Promise<void> {
    if (described === undefined) return void (this.current = this.#described = undefined)
    const text = JSON.stringify(described)
    if (text === this.#described) return
    const pinned = await this.#contracts.save(this.#compile(described))
    if (this.settings.contract) return
    await this.#pin(pinned, false)
    this.#described = text
  }

  #fixedContract({ contract }: AgentSettings): CompiledContract | undefined {
    return contract ?? (this.backend.contract && this.#compile(this.backend.contract))
  }

  #compile(described: unknown): CompiledContract {
    // The name in the configuration wins over the contract's own.
    const source = isObject(described) ? { ...described, agent_id: this.id } : described
    return new CompiledContract(source, 'set aside')
  }

  async #pin(pinned: Pinned, newSettings: boolean): Promise<void> {
    const changed = pinned.digest !== this.current?.digest
    this.current = pinned
    for (const [action, cause] of changed || this.health !== 'up' ? pinned.contract.faults : []) {
      this.#log.error({ action, cause }, 'an action cannot be used, as its contract is faulty')
    }
    if (changed || newSettings) this.#warnOfUnsafeFallback()
    if (!this.retired) await this.#contracts.setLatest(this.id, pinned)
  }

  #warnOfUnsafeFallback(): void {
    const { fallback } = this.settings
    const names = Object.keys(this.current?.contract.json.actions ?? {})
    const actions = names.filter(
      (action) => !isIdempotent(this.settings, this.current?.contract, action),
    )
    if (fallback.length === 0 || actions.length === 0) return
    const cache = fallback.includes(CACHE) ? ', and the cache never serves them' : ''
    this.#log.warn(
      { actions },
      `"${this.id}" has a fallback, but these actions are not idempotent: ${actions.join(', ')}. ` +
        `They fall back only if nothing ran or the agent itself reported failure${cache}.`,
    )
  }
}
