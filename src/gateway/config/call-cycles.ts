import { own } from '../../protocol/json.js'

type Agents = Record<string, { may_call: string[]; fallback: string[] }>

/** The shortest chain of calls, in words, from an agent back to it or to one that `closes` it. */
export function callCycle(
  agents: Agents,
  start: string,
  closes = (id: string): boolean => id === start,
): string | undefined {
  const chains = new Map([[start, start]])
  // A Map's iterator reaches the entries added on the way, so this is a breadth-first search.
  for (const [id, chain] of chains) {
    for (const callee of own(agents, id)?.may_call ?? []) {
      for (const next of [callee, ...(own(agents, callee)?.fallback ?? [])]) {
        const longer = `${chain} → ${next}${next === callee ? '' : ` (a fallback of ${callee})`}`
        if (closes(next)) return longer
        if (!chains.has(next)) chains.set(next, longer)
      }
    }
  }
  return undefined
}
