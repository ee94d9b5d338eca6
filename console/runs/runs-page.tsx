import type { RunSnapshot, RunStatus } from 'paperclip-protocol'
import { useCallback } from 'react'
import { go, href } from '../address.js'
import { count, duration, moment, shortId } from '../format.js'
import { client, type Overview } from '../gateway.js'
import { Alert, Empty, Pending, Status, statusName } from '../parts.js'
import { usePoll } from '../use-poll.js'
import { Charts } from './charts.js'

const STATUSES = ['queued', 'running', 'input_required', 'completed', 'failed', 'cancelled']

type Filter = Partial<
  Record<'agent_id' | 'status' | 'user_id' | 'session_id' | 'parent_id' | 'cursor', string>
>

export function RunsPage({ overview, filter }: { overview: Overview; filter: Filter }) {
  const { agent_id, status, user_id, session_id, parent_id, cursor } = filter
  const load = useCallback(
    () =>
      client.runs({
        agent_id,
        status: status as RunStatus,
        user_id,
        session_id,
        parent_id,
        cursor,
      }),
    [agent_id, status, user_id, session_id, parent_id, cursor],
  )
  const { value: page, problem } = usePoll(load, 1000)
  const change = (next: Filter) => go('runs', { ...filter, cursor: undefined, ...next })
  const agents = new Set([...overview.agents.map((agent) => agent.agent_id), agent_id ?? []].flat())

  return (
    <>
      <div className="heading">
        <h1>Runs</h1>
        <div className="row">
          {(['user_id', 'session_id', 'parent_id'] as const).map(
            (name) =>
              filter[name] && (
                <button
                  key={name}
                  title="Remove this filter"
                  onClick={() => change({ [name]: undefined })}
                >
                  {name}: {filter[name]} ×
                </button>
              ),
          )}
          <select
            aria-label="Agent"
            value={agent_id ?? ''}
            onChange={({ target }) => change({ agent_id: target.value })}
          >
            <option value="">All agents</option>
            {[...agents].map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
          <select
            aria-label="Status"
            value={status ?? ''}
            onChange={({ target }) => change({ status: target.value })}
          >
            <option value="">Any status</option>
            {STATUSES.map((name) => (
              <option key={name} value={name}>
                {statusName(name)}
              </option>
            ))}
          </select>
        </div>
      </div>
      <Charts {...{ agent_id, user_id, session_id, parent_id }} />
      {page && problem && <Alert>{problem.message}</Alert>}
      <section className="card" aria-label="Runs">
        {!page ? (
          <Pending problem={problem} />
        ) : page.runs.length > 0 ? (
          <RunTable runs={page.runs} filter={{ ...filter, cursor: undefined }} />
        ) : Object.keys(filter).length > 0 ? (
          <Empty title="No runs match">
            New ones appear here as they begin. <a href={href('runs')}>Clear the filters</a>.
          </Empty>
        ) : (
          <Empty title="No runs yet">
            Runs appear here as they begin. <a href={href('agents')}>Try an action</a> to start one.
          </Empty>
        )}
        {(cursor || page?.next_cursor) && (
          <footer>
            <button disabled={!cursor} onClick={() => change({})}>
              Newest
            </button>
            <button
              disabled={!page?.next_cursor}
              onClick={() => change({ cursor: page!.next_cursor! })}
            >
              Older
            </button>
          </footer>
        )}
      </section>
    </>
  )
}

function RunTable({ runs, filter }: { runs: RunSnapshot[]; filter: Filter }) {
  return (
    <table>
      <thead>
        <tr>
          <th>Action</th>
          <th>Status</th>
          <th className="wide">Run</th>
          <th className="wide">User</th>
          <th className="wide number">Events</th>
          <th className="number">Took</th>
          <th className="wide number">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map(({ paperclip_id: id, user_id, created_at, ended_at, ...run }) => (
          <tr key={id}>
            <td className="name">
              <a href={href('run', { id })}>
                <span className="muted">{run.agent_id} /</span> {run.action}
              </a>{' '}
              {run.parent_id && <span className="tag">child</span>}{' '}
              {run.attempt > 1 && <span className="tag warn">{run.attempt} attempts</span>}
            </td>
            <td>
              <Status of={run.status} />
            </td>
            <td className="wide muted">
              <code>{shortId(id)}</code>
            </td>
            <td className="wide name">
              <a className="muted" href={href('runs', { ...filter, user_id })}>
                {user_id}
              </a>
            </td>
            <td className="wide number muted">{count(run.last_seq)}</td>
            <td className="number">
              {ended_at ? duration(Date.parse(ended_at) - Date.parse(created_at)) : '–'}
            </td>
            <td className="wide number muted">{moment(created_at)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
