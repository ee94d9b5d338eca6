/** Where a run stands while it waits. */
import type { Run, RunHeader } from '../runs/run.js'

export interface Place {
  /** The run's rank is this plus its number, so a retry keeps its place. See `fairOrder`. */
  base_rank: number
  /** It gets no slot before this time. */
  ready_at: number
  /** If it still waits at this time, it gets a lease without a slot. */
  due_at: number
  /** It is parked: it is in no agent's queue, and gets a lease without a slot at `due_at`. */
  parked?: true
}

/** More than any run's number. */
export const BAND = 2 ** 40
const BASE_RANKS = { high: BAND, normal: 2 * BAND, low: 3 * BAND }

export const baseRankOf = ({ priority }: RunHeader): number => BASE_RANKS[priority]

/** 0 for an attempt in flight, and then 1 to 3 for the priorities, the highest first. */
export const bandOf = (rank: number): number => Math.floor(rank / BAND)

/** Whether the rank is that of an attempt that its agent may already be working on. */
export const isInFlight = (rank: number): boolean => rank < BAND

export function placeOf({ header, state, signals }: Run): Place {
  const base_rank = baseRankOf(header)
  if (signals.cancel) return { base_rank, ready_at: Infinity, due_at: 0 }
  if (state.sent) return { base_rank: 0, ready_at: 0, due_at: Infinity }
  if ((signals.nudges ?? 0) > (state.nudges_seen ?? 0))
    return { base_rank, ready_at: Infinity, due_at: 0 }
  if (state.parked)
    return { base_rank, ready_at: Infinity, due_at: state.parked.look_at, parked: true }
  return { base_rank, ready_at: state.not_before ?? 0, due_at: state.due_at }
}
