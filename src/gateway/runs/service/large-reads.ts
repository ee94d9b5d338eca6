/** Readings of a stored run that wait for room in the budget, if they may be large. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import { PATIENCE_MS, REPLIES, SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import type { RunStore } from '../../stores/store.js'
import type { Run, RunHeader, RunRequest } from '../run.js'

/** A page of questions or steps ends with the one that passes this size. */
export const LIST_BYTES = 1024 * 1024

export function readRequest(
  { runs, budget }: { runs: RunStore; budget: ByteBudget },
  header: RunHeader,
  lane: string,
): Promise<RunRequest | undefined> {
  const bytes = header.request_bytes
  const read = () => runs.request(header)
  return bytes ? budget.briefly(lane, bytes, read, PATIENCE_MS) : read()
}

/** About the most that one reading of this run's journal can give: a page ends at a large event. */
export const pageBytes = (budget: ByteBudget, { state }: Run): number =>
  Math.min(state.journal_bytes, budget.largestMessage)

/** Calls `read`, which gives up to `bytes` for a caller, once there is room for that. */
export function readForReply<Value>(
  budget: ByteBudget,
  bytes: number,
  read: () => Promise<Value>,
  patienceMs?: number,
): Promise<Value> {
  if (bytes <= SMALL_BYTES) return read()
  // In a turn of its own, so that storing, reading and sending a large result are not one long stall.
  const alone = (): Promise<Value> =>
    nextTurn()
      .then(read)
      .then(nextTurn<Value>)
  return budget.briefly(REPLIES, bytes, alone, patienceMs)
}
