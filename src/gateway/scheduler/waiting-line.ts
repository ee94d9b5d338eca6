import type { AgentView, Lane } from '../stores/store.js'
import { fairOrder, isCapped, type Standing } from './fairness.js'

/** An agent's next run. */
export interface Candidate extends Standing {
  agent_id: string
  id: string
  party: string
  /** Takes it out of its line, and counts it as running. */
  take(): void
}

/** The runs that a view shows of one agent, as they would stand after each start. */
export class WaitingLine {
  readonly #agentId: string
  readonly #lanes: Lane[]
  readonly #perParty?: number

  constructor({ agent_id, lanes }: AgentView, perParty?: number) {
    this.#agentId = agent_id
    this.#lanes = lanes.map((lane) => ({ ...lane, runs: [...lane.runs] }))
    this.#perParty = perParty
  }

  next(): Candidate | undefined {
    let first: (Standing & { lane: Lane }) | undefined
    for (const lane of this.#lanes) {
      if (lane.runs.length === 0) continue
      const head = { lane, rank: lane.runs[0]!.rank, running: lane.running, child: lane.child }
      if (!isCapped(head, this.#perParty) && (!first || fairOrder(head, first) < 0)) first = head
    }
    if (!first) return undefined
    const { lane, rank, running, child } = first
    const take = (): void => {
      lane.runs.shift()
      for (const other of this.#lanes) if (other.party === lane.party) other.running++
    }
    const { id } = lane.runs[0]!
    return { agent_id: this.#agentId, id, party: lane.party, rank, running, child, take }
  }
}
