/** Finding runs: by key, page by page, and as parents and children. */
import type { RunFilter, RunStore } from '../stores/store.js'
import { hasEnded, isChildOf, isSameRun, type Run, type RunHeader, type RunKey } from './run.js'

const PAGE = 200

/** Every run that fits a filter, a page at a time. */
export async function* pagesOf(
  store: RunStore,
  filter: Omit<RunFilter, 'limit' | 'cursor'>,
): AsyncIterable<Run[]> {
  let cursor: string | null | undefined
  while (cursor !== null) {
    const page = await store.list({ ...filter, limit: PAGE, cursor })
    if (page.runs.length > 0) yield page.runs
    cursor = page.next_cursor
  }
}

/** The run with this key, unless it has been deleted. */
export async function findRun(store: RunStore, key: RunKey): Promise<Run | undefined> {
  const run = await store.get(key.id)
  return run && isSameRun(run.header, key) ? run : undefined
}

export async function parentOf(store: RunStore, child: RunHeader): Promise<Run | undefined> {
  const run = child.parent && (await store.get(child.parent.id))
  return run && isChildOf(child, run.header) ? run : undefined
}

/** A run's children, a page at a time, without those of an earlier run that had its id. */
export async function* childrenOf(
  store: RunStore,
  parent: RunKey & { user: string },
  status?: RunFilter['status'],
): AsyncIterable<Run[]> {
  for await (const runs of pagesOf(store, { parent_id: parent.id, status })) {
    yield runs.filter(({ header }) => isChildOf(header, parent))
  }
}

/** A child lasts as long as the attempt that started it, or else for as long as its parent is a durable run. */
export function wantsChild({ state }: Pick<Run, 'state'>, child: RunHeader): boolean {
  const { attempt } = child.parent!
  if (state.steps?.begun) return !hasEnded({ state }) && attempt >= state.steps.first_attempt
  return state.sent !== undefined && state.attempt === attempt
}

export function isAttemptLive(run: Run | undefined, attempt: number): run is Run {
  return run?.state.sent !== undefined && run.state.attempt === attempt
}
