import { createHash } from 'node:crypto'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import type { Store } from '../stores/wide-store.js'

/** A contract, and the name under which an attempt can pin it. */
export interface Pinned {
  digest: string
  contract: CompiledContract
}

/** Keeps contracts in the store: each agent's latest, and any that an attempt may have pinned. */
export class Contracts {
  readonly #store: Store
  readonly #known = new Map<string, WeakRef<Pinned>>()

  constructor(store: Store) {
    this.#store = store
  }

  /** Stores `contract` as the agent's latest. */
  async save(agentId: string, contract: CompiledContract): Promise<Pinned> {
    const text = JSON.stringify(contract.source)
    const digest = createHash('sha256').update(text).digest('base64url').slice(0, 22)
    await Promise.all([
      this.#store.setValue(`contract:${digest}`, text, 'keep'),
      this.#store.setValue(`agent:${agentId}`, digest, 'replace'),
    ])
    return this.#remember({ digest, contract })
  }

  async latest(agentId: string): Promise<Pinned | undefined> {
    return this.find(await this.#store.getValue(`agent:${agentId}`))
  }

  async find(digest: string | undefined): Promise<Pinned | undefined> {
    if (digest === undefined) return undefined
    const text = await this.#store.getValue(`contract:${digest}`)
    if (text === undefined) return undefined
    const known = this.#known.get(digest)?.deref()
    if (known) return known
    return this.#remember({ digest, contract: new CompiledContract(JSON.parse(text), 'set aside') })
  }

  #remember(pinned: Pinned): Pinned {
    this.#known.set(pinned.digest, new WeakRef(pinned))
    return pinned
  }
}
