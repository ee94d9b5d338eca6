/**
 * A run's clock stands still while it, or a run below it, waits for an answer. Each run stores only
 * its own pauses, so no crash can leave a parent and a child in disagreement.
 */
import { childrenOf } from './family.js'
import type { Run, RunState } from './run.js'
import type { Store } from '../stores/wide-store.js'

type Span = [from: number, to: number]

const MAX_PAUSES = 64
const LARGE_FAMILY = 32
const REUSE_MS = 1_000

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
): Promise<{ due_at: number; standing: boolean; runs: number }> {
  const family = [run]
  for (const { header } of family) {
    for await (const children of childrenOf(store, header)) family.push(...children)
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
    runs: family.length,
  }
}

/**
 * The deadlines that children inherit. A reading visits the whole family, so that of a large one is
 * reused for a second: a child may be short of that much, if a question was open meanwhile.
 */
export class ParentClocks {
  readonly #store: Store
  readonly #recent = new Map<string, number>()

  constructor(store: Store) {
    this.#store = store
  }

  async dueAt(parent: Run): Promise<number> {
    const id = `${parent.header.id} ${parent.header.created_at}`
    const recent = this.#recent.get(id)
    if (recent !== undefined) return Math.max(recent, parent.state.due_at)
    const { due_at, runs } = await readClock(this.#store, parent)
    if (runs >= LARGE_FAMILY) {
      this.#recent.set(id, due_at)
      setTimeout(() => this.#recent.delete(id), REUSE_MS).unref()
    }
    return due_at
  }
}
