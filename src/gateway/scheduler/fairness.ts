/** The order among the runs that are ready at one agent. */
import { createHash } from 'node:crypto'
import type { RunHeader } from '../runs/run.js'
import { bandOf, isInFlight } from './place.js'

/** Whose share of the slots a run takes: its tenant's, or else its user's. */
export const partyOf = ({ tenant, user }: RunHeader): string =>
  tenant === undefined ? `user:${user}` : `tenant:${tenant}`

/** The party as 22 characters that are safe in any key or index. Part of the store's format. */
export const partyDigestOf = (header: RunHeader): string =>
  createHash('sha256')
    .update(JSON.stringify(partyOf(header)))
    .digest('base64url')
    .slice(0, 22)

/** What decides whether a ready run may start, and when. */
export interface Standing {
  rank: number
  /** How many of its party's runs have a slot at the agent, children included. */
  running: number
  child: boolean
}

/** By priority, then the party with the fewest running, then the oldest. Negative if `a` is first. */
export const fairOrder = (a: Standing, b: Standing): number =>
  bandOf(a.rank) - bandOf(b.rank) || a.running - b.running || a.rank - b.rank

/** A child is exempt, since its parent waits for it. So is an attempt that is already in flight. */
export const isCapped = ({ rank, running, child }: Standing, perParty = Infinity): boolean =>
  running >= perParty && !child && !isInFlight(rank)
