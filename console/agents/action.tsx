import type { AgentContract } from 'paperclip-protocol'
import { usePaperclipAgent } from 'paperclip-protocol/react'
import { href } from '../address.js'
import { SchemaForm } from '../form/schema-form.js'
import { duration, isLive } from '../format.js'
import { Card, Disclosure, Empty, Json, Status } from '../parts.js'
import { CancelButton, Outcome } from '../run/outcome.js'

export function Action({ contract, action }: { contract: AgentContract; action: string }) {
  const { description, idempotent, durable, timeout_ms, input, output, events } =
    contract.actions[action]!
  const { execute, state } = usePaperclipAgent(contract.agent_id, action)
  const schemas = [
    ['Input', input],
    ['Output', output],
    ...Object.entries(events ?? {}).map(([name, schema]) => [`Event ${name}`, schema] as const),
  ] as const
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
                <Status of={state.status} />
              </span>
              {state.events.length > 0 && (
                <div className="row">
                  <a href={href('run', { id: state.paperclip_id })}>Open the timeline</a>
                  {isLive(state.status) && <CancelButton id={state.paperclip_id} />}
                </div>
              )}
            </div>
            <Outcome state={state} />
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
        {schemas.map(([name, schema]) => (
          <Disclosure key={name} summary={name}>
            {schema === undefined ? <p className="lead">Anything.</p> : <Json value={schema} />}
          </Disclosure>
        ))}
      </Card>
    </div>
  )
}
