import { GRACE_MS } from '../../protocol/limits.js'
import type { Store } from '../stores/store.js'
import { KEYS } from './contracts.js'
import type { AgentRegistry } from './registry.js'

/**
 * Gives a function that deletes the stored contracts and addresses which nothing needs. One must be
 * unused at two looks a minute apart, since the outbox, or another gateway, may need it that long.
 */
export function agentSweeper(
  { values, runs }: Pick<Store, 'values' | 'runs'>,
  agents: AgentRegistry,
): (now: number) => Promise<void> {
  let unused = new Set<string>()
  let lookedAt = -Infinity

  return async (now) => {
    if (now - lookedAt < GRACE_MS) return
    lookedAt = now
    const stored = new Set(await values.keys())
    const spare = new Set([...stored].filter((key) => /^(contract|address):/.test(key)))
    const needed = (digest?: string, backendId?: string): void => {
      if (digest) spare.delete(KEYS.contract(digest))
      if (backendId) spare.delete(KEYS.address(backendId))
    }

    for (const agent of agents.open) {
      const { current, backendId } = agent
      needed(current?.digest, backendId)
      // A gateway with another configuration may have swept what this one still uses.
      if (current && !stored.has(KEYS.contract(current.digest)))
        await agents.contracts.save(current.contract)
      if (!stored.has(KEYS.address(backendId))) await agents.saveAddresses([agent])
    }
    for (const key of spare.size > 0 ? stored : []) {
      if (key.startsWith(KEYS.latest(''))) needed(await values.get(key))
    }
    for await (const page of spare.size > 0 ? runs.inFlight() : []) {
      for (const { state } of page) needed(state.sent?.contract, state.sent?.backend)
    }
    for (const key of spare) if (unused.has(key)) await values.delete(key)
    unused = spare
  }
}
