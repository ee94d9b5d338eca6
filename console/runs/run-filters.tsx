import { href, type Query } from '../address.js'
import { Choice, TimeFilter, Typed } from '../lists/filters.js'
import { statusName } from '../parts.js'
import type { Overview } from '../replies.js'

const STATUSES = ['queued', 'running', 'input_required', 'completed', 'failed', 'cancelled']

/** Filters that come from a link or a search, and have no control but one to remove them. */
const LINKED = {
  id_prefix: 'Id begins',
  session_id: 'Session',
  conversation_id: 'Conversation',
  parent_id: 'Children of',
}

export const isFiltered = (query: Query): boolean =>
  Object.entries(query).some(([name, value]) => value && name !== 'charts')

interface Props {
  overview: Overview
  query: Query
  change: (next: Query) => void
}

export function RunFilters({ overview, query, change }: Props) {
  const bound = (name: string) => ({
    value: query[name],
    change: (value: string) => change({ [name]: value }),
  })
  return (
    <div className="filters">
      {overview.admin && <Typed label="User" placeholder="Anyone" {...bound('user_id')} />}
      <Choice
        label="Agent"
        options={[['', 'All agents'], ...overview.agents.map(({ agent_id }) => [agent_id])]}
        {...bound('agent_id')}
      />
      <Typed label="Action" placeholder="Any action" {...bound('action')} />
      <Choice
        label="Status"
        options={[['', 'Any status'], ...STATUSES.map((status) => [status, statusName(status)])]}
        {...bound('status')}
      />
      <Typed label="Failure code" placeholder="Any code" {...bound('failure_code')} />
      <TimeFilter query={query} change={change} />
      {Object.entries(LINKED).map(
        ([name, label]) =>
          query[name] && (
            <button key={name} title="Remove this filter" onClick={() => change({ [name]: '' })}>
              {label} <code>{query[name]}</code> ×
            </button>
          ),
      )}
      {isFiltered(query) && <a href={href('runs', { charts: query.charts })}>Clear</a>}
    </div>
  )
}
