/**
 * A run's clock is stopped while it, or a run below it, waits for an answer. Each run stores only
 * its own pauses, so no crash can leave a parent and a child in disagreement.
 */
import type { RunStore } from '../stores/store.js'
import { childrenOf } from './family.js'
import { pausesOf } from './machine/questions.js'
import type { Clock } from './machine/types.js'
import type { Run } from './run.js'

type Member = Pick<Run, 'header' | 'state'>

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

/** The clock of the first of these runs, of which the rest are its descendants. */
export function clockOf(family: readonly Member[], now: number): Clock {
  const { header, state } = family[0]!
  const spans = family.flatMap((member) => pausesOf(member.state, now) ?? [])
  let [paused, reached] = [0, 0]
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    paused += Math.max(0, to - Math.max(from, reached))
    reached = Math.max(reached, to)
  }
  return {
    // Never earlier than before: a child that was deleted takes its pauses with it.
    due_at: Math.max(state.due_at, header.created_at + header.timeout_ms + paused),
    stopped: family.some((member) => member.state.sent?.question),
  }
}
