import type { Failure } from 'paperclip-protocol'
import type { RunState } from 'paperclip-protocol/client'
import { SchemaForm } from '../form/schema-form.js'
import { isLive } from '../format.js'
import { client } from '../gateway.js'
import { Card, Json, Text } from '../parts.js'
import type { AttemptNote } from '../replies.js'
import { ToolCalls } from './tool-calls.js'

const SHOWN_DETAILS = 20

/** What a run has to show so far, and the question that it waits on. */
export function Outcome({ state, notes }: { state: RunState; notes?: AttemptNote[] }) {
  const { percent, message } = state.progress
  return (
    <>
      {state.status === 'input_required' && (
        <Card
          title="Question"
          aside={state.question.scope && <span className="tag">needs {state.question.scope}</span>}
          key={`${state.attempt}/${state.question.question_id}`}
        >
          <p className="lead question">{state.question.question}</p>
          <SchemaForm
            schema={state.question.schema}
            name="answer"
            verb="Answer"
            submit={(value) => client.answer(state.paperclip_id, state.question.question_id, value)}
          />
        </Card>
      )}
      {isLive(state.status) && (percent !== undefined || message) && (
        <Card title="Progress" aside={percent !== undefined && `${Math.round(percent)}%`}>
          <div className="form">
            {percent !== undefined && <progress aria-label="Progress" max={100} value={percent} />}
            {message && <p>{message}</p>}
          </div>
        </Card>
      )}
      {state.status === 'failed' && <FailureCard failure={state.failure} notes={notes} />}
      {state.status === 'cancelled' && (
        <Card title="Cancelled">
          <p className="lead">
            {state.reason ? `Reason: ${state.reason}` : 'No reason was given.'}
          </p>
        </Card>
      )}
      {state.status === 'completed' && (
        <Card
          title={state.partial ? 'Partial result' : 'Result'}
          aside={
            state.metadata.served_by && (
              <span className="tag warn">served by {state.metadata.served_by}</span>
            )
          }
        >
          <Json value={state.data} />
        </Card>
      )}
      <ToolCalls parts={state.parts} />
      {state.text && (
        <Card title="Text">
          <Text text={state.text} prose />
        </Card>
      )}
      {state.reasoning && (
        <Card title="Reasoning">
          <Text text={state.reasoning} prose />
        </Card>
      )}
    </>
  )
}

function FailureCard({ failure, notes }: { failure: Failure; notes?: AttemptNote[] }) {
  const { code, error, details = [], retryable, traceback_id } = failure
  const reply = notes?.find((note) => note.traceback_id === traceback_id)?.error_reply
  return (
    <Card title="Failure" aside={<span className="tag bad">{code}</span>}>
      <div className="form">
        <p className="question">{error}</p>
        {details.slice(0, SHOWN_DETAILS).map(({ path, message }, at) => (
          <p key={at}>
            <code>{path}</code> {message}
          </p>
        ))}
        <p className="muted">
          {retryable ? 'A new run could succeed.' : 'Not retryable.'}{' '}
          {traceback_id && (
            <>
              The gateway’s log has the cause under <code className="id">{traceback_id}</code>.
            </>
          )}
        </p>
      </div>
      {reply && (
        <div className="reply">
          <h3>The service replied</h3>
          <Text text={indented(reply)} />
        </div>
      )}
    </Card>
  )
}

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2)
  } catch {
    return text
  }
}
