import type { RunSnapshot } from 'paperclip-protocol'
import { href, type Query } from '../address.js'
import { duration, moment, shortId } from '../format.js'
import { RunStatus } from './run-status.js'

export function RunTable({ runs, query }: { runs: RunSnapshot[]; query: Query }) {
  return (
    <table className="runs">
      <thead>
        <tr>
          <th>Action</th>
          <th>Status</th>
          <th className="wide">User</th>
          <th className="wide">Run</th>
          <th className="wide number">Time with waits</th>
          <th className="number">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <Row key={run.paperclip_id} run={run} query={query} />
        ))}
      </tbody>
    </table>
  )
}

function Row({ run, query }: { run: RunSnapshot; query: Query }) {
  const { paperclip_id: id, user_id, created_at, ended_at } = run
  return (
    <tr>
      <td className="name">
        <a href={href('run', { id })}>
          <span className="muted">{run.agent_id} /</span> {run.action}
        </a>{' '}
        {run.parent_id && <span className="tag">child</span>}{' '}
        {run.rerun_of && <span className="tag">run again</span>}{' '}
        {run.attempt > 1 && <span className="tag warn">{run.attempt} attempts</span>}
      </td>
      <td className="name">
        <RunStatus run={run} />
      </td>
      <td className="wide name">
        <a href={href('runs', { ...query, cursor: undefined, user_id })}>{user_id}</a>
      </td>
      <td className="wide muted">
        <code>{shortId(id)}</code>
      </td>
      <td className="wide number muted">
        {ended_at ? duration(Date.parse(ended_at) - Date.parse(created_at)) : '–'}
      </td>
      <td className="number muted">{moment(created_at)}</td>
    </tr>
  )
}
