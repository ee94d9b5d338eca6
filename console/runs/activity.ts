/** The gateway's counts of the runs that ended and the calls that it refused. */
import type { Query } from '../address.js'
import { api } from '../gateway.js'
import type { Source } from '../lists/use-live.js'
import type { Activity, Totals } from '../replies.js'

export const activity: Source<Query, Activity> = {
  name: 'activity',
  load: ({ period = '', agent_id = '' }) =>
    api(`console/activity?${new URLSearchParams({ period, agent_id })}`),
  gapMs: 2000,
  // Time passes with no event, and a refusal has none.
  everyMs: 8000,
}

export const ended = ({ completed, partial, failed, cancelled }: Totals): number =>
  completed + partial + failed + cancelled

/** Runs a minute, over the last whole step and the one under way. */
export function rateNow({ buckets, step_ms }: Activity): number {
  const [whole, present] = [buckets.at(-2)!, buckets.at(-1)!]
  const begun = Math.min(step_ms, Math.max(0, Date.now() - Date.parse(present.at)))
  return ((ended(whole) + ended(present)) / (step_ms + begun)) * 60_000
}
