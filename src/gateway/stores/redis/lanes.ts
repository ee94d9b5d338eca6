/** How lanes are named and ordered in Redis. `scripts/lanes.ts` keeps them. */
import type { RunHeader } from '../../runs/run.js'
import { partyDigestOf } from '../../scheduler/fairness.js'
import { bandOf } from '../../scheduler/place.js'
import type { Lane } from '../store.js'

/** `c` for a child or `r` for any other run, and its party. */
export const laneOf = (header: RunHeader): string =>
  (header.parent ? 'c' : 'r') + partyDigestOf(header)

const digits = (value: number, count: number): string => String(value).padStart(count, '0')

/** A lane's member of `lanes:AGENT`. `rank` is that of its first run. */
export const laneMember = (lane: string, running: number, rank: number): string =>
  `${bandOf(rank)}${lane[0]}${digits(running, 10)}${digits(rank, 16)}${lane}`

export type LaneRow = [member: string, idsAndRanks: string[]]

export const toLane = ([member, scored]: LaneRow): Lane => ({
  party: member.slice(29),
  child: member[1] === 'c',
  running: Number(member.slice(2, 12)),
  runs: scored.flatMap((id, at) => (at % 2 ? [] : { id, rank: Number(scored[at + 1]) })),
})
