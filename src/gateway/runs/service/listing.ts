import type { RunPage } from '../../../protocol/messages.js'
import type { RunFilter, RunStore } from '../../stores/store.js'
import type { Caller } from '../caller.js'
import { summaryOf } from '../views.js'

/** A page of the runs that the caller may see. Runs may be `visible_to` any of `sharedScopes`. */
export async function listVisible(
  store: RunStore,
  caller: Caller,
  filter: RunFilter,
  sharedScopes: ReadonlySet<string>,
): Promise<RunPage> {
  const allowed = allowedFilter(caller, filter, sharedScopes)
  if (!allowed) return { runs: [], next_cursor: null }
  const { runs, next_cursor } = await store.list(allowed)
  return { runs: runs.map(summaryOf), next_cursor }
}

/** Gives nothing if the filter asks only for runs that the caller may not see. */
function allowedFilter(
  { user, scopes, admin, parent }: Caller,
  filter: RunFilter,
  sharedScopes: ReadonlySet<string>,
): RunFilter | undefined {
  if (admin) return filter
  const own = (filter.user ?? user) === user
  if (parent) {
    const ownChildren = own && (filter.parent_id ?? parent.id) === parent.id
    return ownChildren ? { ...filter, user, parent_id: parent.id } : undefined
  }
  const shared = scopes
    .filter((scope) => sharedScopes.has(scope))
    .map((visible_to) => ({ visible_to }))
  if (shared.length === 0) return own ? { ...filter, user } : undefined
  return { ...filter, any_of: own ? [{ user }, ...shared] : shared }
}
