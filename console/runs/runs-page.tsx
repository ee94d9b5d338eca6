import type { RunPage, RunStatus } from 'paperclip-protocol'
import { useSyncExternalStore } from 'react'
import { go, href, type Query } from '../address.js'
import { client } from '../gateway.js'
import { List, Pager } from '../lists/list.js'
import { rangeOf } from '../lists/period.js'
import { watchRuns } from '../lists/run-changes.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Empty } from '../parts.js'
import type { Overview } from '../replies.js'
import { ChartPeriod, Charts } from './charts.js'
import { isFiltered, RunFilters } from './run-filters.js'
import { RunTable } from './run-table.js'

/** Whether the reader has scrolled past the head of the list. */
const isScrolled = () =>
  (document.querySelector('table.runs')?.getBoundingClientRect().top ?? 0) < 0

function watchScrolled(changed: () => void) {
  let was = isScrolled()
  const look = () => was !== (was = isScrolled()) && changed()
  addEventListener('scroll', look)
  return () => removeEventListener('scroll', look)
}

const runs: Source<Query, RunPage> = {
  name: 'runs',
  load(query, shown) {
    const { agent_id, action, user_id, failure_code, id_prefix, cursor } = query
    const { session_id, conversation_id, parent_id } = query
    const range = rangeOf(query)
    // New runs would push the rows away from under the reader, so they wait. The rest stay live.
    const newest = isScrolled() && !cursor && shown?.runs[0]
    if (newest) range.until = new Date(Date.parse(newest.created_at) + 1).toISOString()
    return client.runs({
      ...{ agent_id, action, user_id, failure_code, id_prefix, cursor },
      ...{ session_id, conversation_id, parent_id },
      ...range,
      status: query.status as RunStatus | undefined,
    })
  },
  watch: [watchRuns, watchScrolled],
}

export function RunsPage({ overview, query }: { overview: Overview; query: Query }) {
  const live = useLive(runs, { ...query, charts: undefined })
  const scrolled = useSyncExternalStore(watchScrolled, isScrolled)
  const change = (next: Query) => go('runs', { ...query, cursor: undefined, ...next })
  return (
    <>
      <div className="heading">
        <h1>Runs</h1>
        {overview.admin && <ChartPeriod query={query} />}
      </div>
      {overview.admin && <Charts query={query} />}
      <RunFilters overview={overview} query={query} change={change} />
      <List name="Runs" of={live}>
        {(page) => (
          <>
            {page.runs.length > 0 ? (
              <RunTable runs={page.runs} query={query} />
            ) : isFiltered(query) ? (
              <Empty title="No runs match">
                New ones appear here as they begin. <a href={href('runs')}>Clear the filters</a>.
              </Empty>
            ) : (
              <Empty title="No runs yet">
                Runs appear here as they begin. <a href={href('agents')}>Try an action</a> to start
                one.
              </Empty>
            )}
            <Pager
              cursor={query.cursor}
              next={page.next_cursor}
              turn={(cursor) => change({ cursor })}
            />
          </>
        )}
      </List>
      {scrolled && !query.cursor && (
        <button className="held" onClick={() => scrollTo(0, 0)}>
          New runs wait while you scroll. Back to the top
        </button>
      )}
    </>
  )
}
