import { useState } from 'react'
import { href } from '../address.js'
import { isRepeatClick } from '../clicks.js'
import { isLive, moment } from '../format.js'
import { api } from '../gateway.js'
import { List } from '../lists/list.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Alert, Empty } from '../parts.js'
import type { ScheduleSummary } from '../replies.js'
import { RunStatus } from '../runs/run-status.js'

// A tick that is skipped, and a change of the configuration, have no event.
const schedules: Source<null, ScheduleSummary[]> = {
  name: 'schedules',
  load: async () => (await api<{ schedules: ScheduleSummary[] }>('schedules')).schedules,
  gapMs: 1000,
  everyMs: 30_000,
}

export function SchedulesPage() {
  const [problem, setProblem] = useState<Error>()
  return (
    <>
      <h1>Schedules</h1>
      {problem && <Alert>{problem.message}</Alert>}
      <List name="Schedules" of={useLive(schedules, null)}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="No schedules">
              Add one under <code>schedules</code> in the gateway’s configuration.
            </Empty>
          ) : (
            <table className="stacked">
              <thead>
                <tr>
                  <th>Schedule</th>
                  <th>When</th>
                  <th>Next tick</th>
                  <th>Last run</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {all.map((schedule) => (
                  <Row key={schedule.name} schedule={schedule} report={setProblem} />
                ))}
              </tbody>
            </table>
          )
        }
      </List>
    </>
  )
}

function Row(props: { schedule: ScheduleSummary; report: (problem?: Error) => void }) {
  const { schedule, report } = props
  const { name, cron, timezone, agent_id, action, user_id, next_tick, last_run } = schedule
  // From a click until the row shows the new run, so that a double click starts only one.
  const [fired, setFired] = useState<{ after?: string }>()
  const busy = !!fired && fired.after === last_run?.paperclip_id
  function fire() {
    setFired({ after: last_run?.paperclip_id })
    report()
    api(`schedules/${encodeURIComponent(name)}/runs`, 'POST').catch((problem: Error) => {
      setFired(undefined)
      report(problem)
    })
  }
  const held = busy || (!!last_run && isLive(last_run.status))
  return (
    <tr>
      <td className="name">
        <b>{name}</b>
        <small>
          {agent_id} / {action}, as {user_id}
        </small>
      </td>
      <td data-label="When">
        <code>{cron}</code>
        <small>{timezone}</small>
      </td>
      <td data-label="Next tick">
        <time dateTime={next_tick}>{moment(next_tick)}</time>
        <small>your time</small>
      </td>
      <td data-label="Last run">
        {last_run ? (
          <a href={href('run', { id: last_run.paperclip_id })}>
            <RunStatus run={last_run} />
            <small>{moment(last_run.created_at)}</small>
          </a>
        ) : (
          <span className="muted">None yet</span>
        )}
      </td>
      <td className="number">
        <button
          aria-label={`Run now: ${name}`}
          aria-disabled={held}
          onClick={(event) => !held && !isRepeatClick(event) && fire()}
        >
          Run now
        </button>
      </td>
    </tr>
  )
}
