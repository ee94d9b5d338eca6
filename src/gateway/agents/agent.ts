import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import type { Log } from '../log.js'
import type { Backend } from '../backends/backend.js'
import type { Contracts, Pinned } from './contracts.js'
import { CACHE, type AgentSettings } from './settings.js'

const PROBE_MIN_MS = 250
const PROBE_MAX_MS = 5_000

export interface AgentSpec {
  id: string
  settings: AgentSettings
  /** Equal for two specs whose back end is the same, so that a reload can keep it. */
  identity: string
  connect(lost: () => void, changed?: () => void): Backend
}

/** One configured agent: its back end, its contract, and whether it is up. */
export class Agent {
  readonly id: string
  readonly identity: string
  readonly backend: Backend
  settings: AgentSettings
  /** The latest contract. An attempt keeps the one that it began with. */
  current?: Pinned
  health: 'unknown' | 'up' | 'down' = 'unknown'
  /** Why it is down. May hold an internal address. */
  problem?: string
  /** Attempts that are using the back end. */
  users = 0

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
    this.identity = spec.identity
    this.settings = spec.settings
    this.#contracts = contracts
    this.#log = log.child({ agent_id: spec.id })
    this.backend = spec.connect(
      () => this.markDown('its process ended'),
      () => void this.#changed(),
    )
  }

  /** Takes the configured contract, or else the last one that the agent gave. */
  async configure(settings: AgentSettings): Promise<void> {
    this.settings = settings
    this.#described = undefined
    this.current = settings.contract
      ? await this.#contracts.save(this.id, settings.contract)
      : (this.current ?? (await this.#contracts.latest(this.id)))
    if (!settings.contract && this.backend.contract) await this.#adopt(this.backend.contract)
    this.#warnOfUnsafeFallback()
  }

  isIdempotent(action: string, pinned = this.current): boolean {
    return this.settings.idempotent ?? pinned?.contract.action(action)?.declared.idempotent ?? false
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
    // The name in the configuration wins over the contract's own.
    const source = isObject(described) ? { ...described, agent_id: this.id } : described
    const before = this.current?.digest
    this.current = await this.#contracts.save(this.id, new CompiledContract(source, 'set aside'))
    for (const [action, cause] of this.current.contract.faults) {
      this.#log.error({ action, cause }, 'an action cannot be used, as its contract is faulty')
    }
    this.#described = text
    if (this.current.digest !== before) this.#warnOfUnsafeFallback()
  }

  #warnOfUnsafeFallback(): void {
    const { fallback } = this.settings
    const names = Object.keys(this.current?.contract.json.actions ?? {})
    const actions = names.filter((action) => !this.isIdempotent(action))
    if (fallback.length === 0 || actions.length === 0) return
    const cache = fallback.includes(CACHE) ? ', and the cache never serves them' : ''
    this.#log.warn(
      { actions },
      `"${this.id}" has a fallback, but these actions are not idempotent: ${actions.join(', ')}. ` +
        `They fall back only if nothing ran or the agent itself reported failure${cache}.`,
    )
  }
}
