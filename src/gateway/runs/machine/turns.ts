/** The rules for a turn that waits, parked and with its clock stopped, for the earlier turns to end. */
import type { RunHeader, RunState } from '../run.js'
import type { Builder } from './builder.js'
import { endPause } from './pauses.js'

/** The end of the turn ahead brings a nudge. This is for one that the outbox has given up. */
const LOOK_MS = 10 * 60_000

/** It is looked at once it is stored, since the turn ahead may have ended just before. */
export const waitingForTurn = ({ created_at }: RunHeader): Partial<RunState> => ({
  parked: { look_at: created_at, turn: true },
  sleep: { from: created_at },
})

export function waitOrTakeTurn(next: Builder, turnAhead: boolean): void {
  if (turnAhead) {
    if (next.header.turn!.interrupts) next.send('interrupt_turns', next.aboutTurn)
    return next.update({ parked: { look_at: next.now + LOOK_MS, turn: true } })
  }
  endPause(next, 'sleep')
  next.update({ parked: undefined })
}
