import type { RunSnapshot } from 'paperclip-protocol'
import { useRun } from 'paperclip-protocol/react'
import { useCallback } from 'react'
import { href } from '../address.js'
import { duration, isLive, moment, shortId, tokens } from '../format.js'
import { client, getAttempts } from '../gateway.js'
import { Alert, Card, Empty, Json, Pending, Status } from '../parts.js'
import { usePoll } from '../use-poll.js'
import { Events } from './events.js'
import { CancelButton, Outcome } from './outcome.js'
import { Timeline } from './timeline.js'

const SHOWN_CHILDREN = 50

export function RunPage({ id }: { id: string }) {
  const load = useCallback(() => client.snapshot(id, { include_input: true }), [id])
  const { value: run, problem } = usePoll(load)
  if (run) return <Run run={run} />
  if (problem?.code !== 'unknown_run') return <Pending problem={problem} />
  return (
    <Empty title="No such run">
      <code>{id}</code> may have been deleted, be past retention, or belong to another user.
    </Empty>
  )
}

function Run({ run }: { run: RunSnapshot }) {
  const { paperclip_id: id, agent_id, action, user_id, session_id, parent_id } = run
  const { state } = useRun(id)
  const last = state.events.at(-1)
  const ended = last && !isLive(last.event) ? last : undefined
  // The client also fails a run whose journal it cannot read. That is no failure of the run.
  const lost = state.status === 'failed' && !ended ? state.failure : undefined
  const caughtUp = !lost && state.status !== 'idle' && state.events.length >= run.last_seq
  const status = caughtUp && last ? state.status : run.status
  const { usage } = caughtUp ? state : run

  const load = useCallback(
    () => Promise.all([getAttempts(id), client.runs({ parent_id: id, limit: SHOWN_CHILDREN })]),
    [id],
  )
  const { value: [notes, children] = [] } = usePoll(load, ended ? 10_000 : 1000)

  return (
    <>
      <div className="heading">
        <h1>
          <a className="muted" href={href('agents', { agent_id, action })}>
            {agent_id}
          </a>{' '}
          <span className="muted">/</span> {action}
        </h1>
        <div className="row">
          <span role="status">
            <Status of={status} />
          </span>
          {isLive(status) && <CancelButton id={id} />}
        </div>
      </div>
      <dl className="facts">
        {Object.entries({
          Run: <code className="id">{id}</code>,
          Started: moment(run.created_at),
          Took: ended && duration(Date.parse(ended.timestamp) - Date.parse(run.created_at)),
          Tokens: usage && tokens(usage),
          User: <a href={href('runs', { user_id })}>{user_id}</a>,
          Session: session_id && <a href={href('runs', { session_id })}>{session_id}</a>,
          Parent: parent_id && <a href={href('run', { id: parent_id })}>{shortId(parent_id)}</a>,
        }).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {lost && <Alert>{lost.error} Reload to follow the run again.</Alert>}
      <Timeline
        run={run}
        events={state.events}
        status={status}
        notes={notes}
        childRuns={children}
      />
      <div className="columns">
        <Events events={state.events} began={Date.parse(run.created_at)} />
        <div className="stack outcome">
          {caughtUp && <Outcome state={state} />}
          <Card title="Input">
            <Json value={run.input} />
          </Card>
        </div>
      </div>
    </>
  )
}
