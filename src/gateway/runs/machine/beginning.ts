/**
 * The rules for a new run that waits, parked and with its clock stopped, for its `start_at` and for
 * the earlier turns of its conversation.
 */
import type { Parked, RunHeader, RunState } from '../run.js'
import type { Builder } from './builder.js'
import { endPause } from './pauses.js'

/** A waiting turn is nudged when the turn ahead ends. It also checks this often, in case that nudge is lost. */
const LOOK_MS = 10 * 60_000

const untilStart = (at: number): Parked => ({ look_at: at, wake_at: at, start: true })

/** A turn or a child is looked at once it is stored: the turn ahead, or the parent, may just have ended. */
export function waitingToBegin(header: RunHeader): Partial<RunState> {
  const { created_at, start_at, turn, parent } = header
  const parked: Parked = start_at ? untilStart(start_at) : { look_at: created_at }
  if (turn) parked.turn = true
  if (turn ?? parent) parked.look_at = created_at
  return { parked, sleep: { from: created_at } }
}

export function waitOrBegin(next: Builder, turnAhead: boolean): void {
  const { start_at = 0, turn } = next.header
  const early = next.now < start_at ? untilStart(start_at) : undefined
  if (turnAhead) {
    if (turn!.interrupts) next.send('interrupt_turns', next.aboutTurn)
    return next.update({ parked: { look_at: next.now + LOOK_MS, ...early, turn: true } })
  }
  if (!early) endPause(next, 'sleep')
  next.update({ parked: early })
}
