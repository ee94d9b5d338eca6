import type { AgentContract } from 'paperclip-protocol'
import { usePaperclipAgent } from 'paperclip-protocol/react'
import { useCallback } from 'react'
import { href } from '../address.js'
import { SchemaForm } from '../form/schema-form.js'
import { duration, isLive } from '../format.js'
import { getAttempts } from '../gateway.js'
import { Card, Disclosure, Empty, Json, Status } from '../parts.js'
import { CancelButton } from '../run/buttons.js'
import { Outcome } from '../run/outcome.js'
import { usePoll } from '../use-poll.js'
import { schemasOf } from './schemas.js'

export function Action({ contract, action }: { contract: AgentContract; action: string }) {
  const { description, idempotent, durable, timeout_ms, input } = contract.actions[action]!
  const { execute, state } = usePaperclipAgent(contract.agent_id, action)
  // A request that was refused has no events, and no run to ask about.
  const failed = state.status === 'failed' && state.events.length > 0 && state.paperclip_id
  const { value: notes } = usePoll(
    useCallback(() => (failed ? getAttempts(failed) : Promise.resolve([])), [failed]),
  )
  const terms = [idempotent ? 'idempotent' : 'not idempotent', timeout_ms && duration(timeout_ms)]

  return (
    <div className="columns even">
      <Card title="Try it">
        {description && <p className="lead">{description}</p>}
        <SchemaForm
          schema={input}
          name="input"
          blank="{}"
          verb="Run"
          submit={(value) => void execute(value as object)}
        />
      </Card>
      <div className="stack">
        {state.status === 'idle' ? (
          <div className="placeholder">
            <Empty title="Nothing run yet">Progress, text and the result appear here.</Empty>
          </div>
        ) : (
          <>
            <div className="heading">
              <span role="status">
                <Status of={state.status} partial={state.status === 'completed' && state.partial} />
              </span>
              {state.events.length > 0 && (
                <div className="row">
                  <a href={href('run', { id: state.paperclip_id })}>Open the timeline</a>
                  {isLive(state.status) && <CancelButton id={state.paperclip_id} />}
                </div>
              )}
            </div>
            <Outcome state={state} notes={notes} />
          </>
        )}
      </div>
      <Card
        title="Contract"
        aside={
          <span className="row">
            {durable && <span className="tag">durable</span>}
            <span className="muted">{terms.filter(Boolean).join(' · timeout ')}</span>
          </span>
        }
      >
        {schemasOf(contract, action).map(([name, schema]) => (
          <Disclosure key={name} summary={name}>
            {schema === undefined ? <p className="lead">Anything.</p> : <Json value={schema} />}
          </Disclosure>
        ))}
      </Card>
    </div>
  )
}
