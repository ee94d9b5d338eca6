/**
 * A run's clock is stopped while it, or a run below it, is paused. Each run stores only
 * its own pauses, so no crash can leave a parent and a child in disagreement.
 */
import type { RunStore } from '../stores/store.js'
import { childrenOf } from './family.js'
import { isPaused, pausesOf } from './machine/pauses.js'
import type { Clock } from './machine/types.js'
import type { Run } from './run.js'

type Member = Pick<Run, 'header' | 'state'>

/** How much of the time after `since` is in any of the spans. */
function covered(spans: [from: number, to: number][], since: number): number {
  let [sum, reached] = [0, since]
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    sum += Math.max(0, to - Math.max(from, reached))
    reached = Math.max(reached, to)
  }
  return sum
}

/** How long an ended run took, without its own pauses and the questions that it showed for children. */
export function latencyOf({ header, state }: Member): number {
  const [from, to] = [header.created_at, state.ended_at!]
  const waited = covered(pausesOf(state, to), from) + (state.child_questions_ms ?? 0)
  return Math.max(0, to - from - waited)
}

export async function readClock(
  runs: RunStore,
  run: Member,
): Promise<Clock & { familySize: number }> {
  const family = [run]
  for (const { header } of family) {
    for await (const children of childrenOf(runs, header)) family.push(...children)
  }
  return { ...clockOf(family, Date.now()), familySize: family.length }
}

/**
 * The clock of the first of these runs, of which the rest are its descendants. Only the pauses since
 * the last reading are added, so those of a child that has been deleted since then still count.
 */
export function clockOf(family: readonly Member[], now: number): Clock {
  const { header, state } = family[0]!
  const spans = family.flatMap((member) => pausesOf(member.state, now))
  const paused = covered(spans, state.clock_at ?? 0)
  // Format 1 moved `due_at` and did not say up to when.
  const before = state.clock_at === undefined ? header.created_at + header.timeout_ms : state.due_at
  const stopped = family.map((member) => member.state).filter((run) => isPaused(run, now))
  return {
    due_at: Math.max(state.due_at, before + paused),
    read_at: now,
    stopped: stopped.length > 0,
    stopped_until: stopped.reduce(
      (latest, run) => Math.max(latest, run.parked?.look_at ?? run.sleep?.until ?? 0),
      now,
    ),
  }
}
