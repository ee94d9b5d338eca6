/**
 * A run's clock stands still while it, or a run below it, waits for an answer. Each run stores only
 * its own pauses, so no crash can leave a parent and a child in disagreement.
 */
import { pagesOf } from './family.js'
import type { Run, RunState } from './run.js'
import type { Store } from './store.js'

type Span = [from: number, to: number]

const MAX_PAUSES = 64

/** A run's pauses up to `now`, that of an open question included. */
export function pausesOf({ pauses, sent }: RunState, now: number): Span[] | undefined {
  if (!sent?.question) return pauses
  const all: Span[] = [...(pauses ?? []), [sent.question.asked_at, now]]
  if (all.length <= MAX_PAUSES) return all
  // The two oldest become one of the same length.
  const [[from, to], [nextFrom, nextTo], ...rest] = all as [Span, Span, ...Span[]]
  return [[nextFrom - (to - from), nextTo], ...rest]
}

/** When the run will time out if its clock runs from now on, and whether it stands still now. */
export async function readClock(
  store: Store,
  run: Pick<Run, 'header' | 'state'>,
): Promise<{ due_at: number; standing: boolean }> {
  const family = [run]
  for (const { header } of family) {
    for await (const children of pagesOf(store, { parent_id: header.id })) family.push(...children)
  }
  const now = Date.now()
  const spans = family.flatMap(({ state }) => pausesOf(state, now) ?? [])

  let [paused, reached] = [0, 0]
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    paused += Math.max(0, to - Math.max(from, reached))
    reached = Math.max(reached, to)
  }
  return {
    // Never earlier than before: a child that was deleted takes its pauses with it.
    due_at: Math.max(run.state.due_at, run.header.created_at + run.header.timeout_ms + paused),
    standing: family.some(({ state }) => state.sent?.question),
  }
}
