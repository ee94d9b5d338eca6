import type { RunPage } from '../../protocol/messages.js'
import { maySee, type Caller } from './caller.js'
import type { Run } from './run.js'
import type { RunFilter, Store } from './store.js'
import { summaryOf } from './views.js'

const STEP = 200

/** A page of the caller's own runs and those visible to its scopes, for which no index exists. */
export async function listVisible(
  store: Store,
  caller: Caller,
  filter: RunFilter,
): Promise<RunPage> {
  const found: Run[] = []
  let cursor: string | null | undefined = filter.cursor
  let limit = STEP
  while (cursor !== null && found.length < filter.limit) {
    const page = await store.list({ ...filter, limit, cursor })
    const visible = page.runs.filter(({ header }) => maySee(caller, header))
    const surplus = visible[filter.limit - found.length]
    // A step that finds too much is taken again, shorter, so that its cursor skips nothing.
    limit = surplus ? page.runs.indexOf(surplus) : STEP
    if (surplus) continue
    found.push(...visible)
    cursor = page.next_cursor
    await new Promise(setImmediate)
  }
  return { runs: found.map(summaryOf), next_cursor: cursor ?? null }
}
