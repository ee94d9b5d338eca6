import type { RunSnapshot } from 'paperclip-protocol'
import { useRun } from 'paperclip-protocol/react'
import { useCallback } from 'react'
import { href } from '../address.js'
import { duration, isLive, moment, shortId, tokens } from '../format.js'
import { client, getAttempts } from '../gateway.js'
import { Alert, Card, Empty, Json, Pending, Status } from '../parts.js'
import type { Overview } from '../replies.js'
import { usePoll } from '../use-poll.js'
import { CancelButton, RerunButton } from './buttons.js'
import { Events } from './events.js'
import { Outcome } from './outcome.js'
import { Timeline } from './timeline.js'

const SHOWN_CHILDREN = 100

export function RunPage({ id, overview }: { id: string; overview: Overview }) {
  const load = useCallback(() => client.snapshot(id, { include_input: true }), [id])
  const { value: run, problem } = usePoll(load)
  if (run) return <Run run={run} overview={overview} />
  if (problem?.code !== 'unknown_run') return <Pending problem={problem} />
  return (
    <Empty title="No such run">
      <code>{id}</code> may have been deleted, be past retention, or belong to another user.
    </Empty>
  )
}

function Run({ run, overview }: { run: RunSnapshot; overview: Overview }) {
  const { paperclip_id: id, agent_id, action, user_id, session_id, parent_id, rerun_of } = run
  const { state } = useRun(id)
  const last = state.events.at(-1)
  const ended = last && !isLive(last.event) ? last : undefined
  // The client also fails a run whose journal it cannot read. That is no failure of the run.
  const lost = state.status === 'failed' && !ended ? state.failure : undefined
  const caughtUp = !lost && state.status !== 'idle' && state.events.length >= run.last_seq
  const status = caughtUp && last ? state.status : run.status
  const { usage } = caughtUp ? state : run
  const partial = state.status === 'completed' ? state.partial : run.response?.status === 'partial'
  const mayControl = overview.admin || overview.user_id === user_id
  const mayRerun = mayControl && !parent_id && (status === 'failed' || status === 'cancelled')

  const load = useCallback(
    () => Promise.all([getAttempts(id), client.runs({ parent_id: id, limit: SHOWN_CHILDREN })]),
    [id],
  )
  const { value: [notes, children] = [] } = usePoll(load, ended ? 10_000 : 1000)
  // Only the notes of a durable run are numbered.
  const durable = notes?.some(({ attempt }) => attempt !== undefined) === true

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
            <Status of={status} partial={partial} />
          </span>
          {mayControl && isLive(status) && <CancelButton id={id} />}
          {mayRerun && notes && (
            <RerunButton id={id}>
              {durable && status === 'failed' ? 'Run again from the failed step' : 'Run again'}
            </RerunButton>
          )}
        </div>
      </div>
      <dl className="facts">
        {Object.entries({
          Run: <code className="id">{id}</code>,
          Started: moment(run.created_at),
          'Time with waits':
            ended && duration(Date.parse(ended.timestamp) - Date.parse(run.created_at)),
          Tokens: usage && tokens(usage),
          User: <a href={href('runs', { user_id })}>{user_id}</a>,
          Session: session_id && session_id !== run.conversation_id && (
            <a href={href('runs', { session_id })}>{session_id}</a>
          ),
          Conversation: run.conversation_id && (
            <a href={href('conversation', { id: run.conversation_id, user_id, through: id })}>
              {run.conversation_id}
            </a>
          ),
          Parent: parent_id && <a href={href('run', { id: parent_id })}>{shortId(parent_id)}</a>,
          'Rerun of': rerun_of && <a href={href('run', { id: rerun_of })}>{shortId(rerun_of)}</a>,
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
      {mayRerun && notes && (
        <p className="muted">
          A rerun acts as {user_id}, with the same input.{' '}
          {durable
            ? 'It skips the steps that were completed.'
            : 'It starts from the beginning, and so repeats whatever this run has done.'}
        </p>
      )}
      {lost && <Alert>{lost.error} Reload to follow the run again.</Alert>}
      <Timeline
        run={run}
        events={state.events}
        status={partial ? 'partial' : status}
        notes={notes}
        childRuns={children}
      />
      <div className="columns">
        <Events events={state.events} began={Date.parse(run.created_at)} />
        <div className="stack outcome">
          {caughtUp && <Outcome state={state} notes={notes} />}
          <Card title="Input">
            <Json value={run.input} />
          </Card>
        </div>
      </div>
    </>
  )
}
