import { createHash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import type { ValueStore } from '../stores/store.js'

/** A contract, and the name under which an attempt can pin it. */
export interface Pinned {
  digest: string
  contract: CompiledContract
}

export const digestOf = (text: string): string =>
  createHash('sha256').update(text).digest('base64url').slice(0, 22)

/** The keys of what the agents keep in the store's values. */
export const KEYS = {
  contract: (digest: string) => `contract:${digest}`,
  latest: (agentId: string) => `agent:${agentId}`,
  address: (backendId: string) => `address:${backendId}`,
}

/** Keeps contracts in the store: each agent's latest, and any that an attempt may have pinned. */
export class Contracts {
  readonly #values: ValueStore
  readonly #compiled = new LRUCache<string, Pinned>({ max: 100 })

  constructor(values: ValueStore) {
    this.#values = values
  }

  async save(contract: CompiledContract): Promise<Pinned> {
    const text = JSON.stringify(contract.source)
    const pinned = { digest: digestOf(text), contract }
    await this.#values.set(KEYS.contract(pinned.digest), text, 'keep')
    this.#compiled.set(pinned.digest, pinned)
    return pinned
  }

  async setLatest(agentId: string, { digest }: Pinned): Promise<void> {
    await this.#values.set(KEYS.latest(agentId), digest, 'replace')
  }

  async latest(agentId: string): Promise<Pinned | undefined> {
    return this.find(await this.#values.get(KEYS.latest(agentId)))
  }

  async find(digest: string | undefined): Promise<Pinned | undefined> {
    if (digest === undefined) return undefined
    if (!this.#compiled.has(digest)) {
      const text = await this.#values.get(KEYS.contract(digest))
      if (text === undefined) return undefined
      // Many runs are taken over at once, and only the first needs to compile it.
      if (!this.#compiled.has(digest)) {
        const contract = new CompiledContract(JSON.parse(text), 'set aside')
        this.#compiled.set(digest, { digest, contract })
      }
    }
    return this.#compiled.get(digest)
  }
}
