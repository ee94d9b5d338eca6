import type { RunPage } from '../../protocol/messages.js'
import type { Caller } from './caller.js'
import type { RunFilter, Store } from '../stores/wide-store.js'
import { summaryOf } from './views.js'

/** A page of the caller's own runs and those visible to its scopes. */
export async function listVisible(
  store: Store,
  { user, scopes }: Caller,
  filter: RunFilter,
): Promise<RunPage> {
  const shared = scopes.map((visible_to) => ({ visible_to }))
  const any_of = (filter.user ?? user) === user ? [{ user }, ...shared] : shared
  const { runs, next_cursor } = await store.list({ ...filter, any_of })
  return { runs: runs.map(summaryOf), next_cursor }
}
