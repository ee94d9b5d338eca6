import type { AgentContract } from 'paperclip-protocol'
import { href } from '../address.js'
import { schemasOf } from '../agents/schemas.js'
import { duration } from '../format.js'
import { beside } from '../gateway.js'
import { Card, Disclosure, Json } from '../parts.js'
import { nameOf, type OpenApi, type Operation, type Shape } from './openapi.js'
import { Field, Prose, SchemaView } from './schema-view.js'

export function Action(props: { api: OpenApi; contract: AgentContract; action: string }) {
  const { api, contract, action } = props
  const { agent_id } = contract
  const { description, idempotent, durable, timeout_ms } = contract.actions[action]!
  const parts = schemasOf(contract, action) as [string, Shape][]
  const name = `${agent_id}.${action}`
  const owned = Object.entries(api.components.schemas).filter(([key]) =>
    parts.some(([, { $ref }]) => `${key}.`.startsWith(`${nameOf($ref!)}.`)),
  )
  return (
    <Card
      title={name}
      aside={
        <span className="row">
          {idempotent && <span className="tag">idempotent</span>}
          {durable && <span className="tag">durable</span>}
          {timeout_ms && <span className="tag">timeout {duration(timeout_ms)}</span>}
          <a href={beside('console') + href('agents', { agent_id, action })}>Try it</a>
        </span>
      }
    >
      {description && <p className="lead">{description}</p>}
      <div className="parts">
        {parts.map(([title, schema]) => (
          <div key={title}>
            <h3>{title}</h3>
            <SchemaView api={api} schema={schema} />
          </div>
        ))}
      </div>
      <Disclosure summary="The request to POST /api/paperclip">
        <SchemaView api={api} schema={api.components.schemas[`${name}.request`]!} />
      </Disclosure>
      <Disclosure summary="JSON Schema">
        <Json value={Object.fromEntries(owned)} />
      </Disclosure>
    </Card>
  )
}

export function Route(props: { api: OpenApi; method: string; path: string; operation: Operation }) {
  const { api, method, path, operation } = props
  const { summary, description, parameters, requestBody, responses, security } = operation
  const body = requestBody?.content['application/json']
  return (
    <Disclosure
      summary={
        <>
          <span className={`tag method ${method}`}>{method.toUpperCase()}</span>{' '}
          <code className="name">{path}</code> <span className="muted purpose">{summary}</span>{' '}
          {security && api.security.length > 0 && <span className="tag">no sign-in</span>}
        </>
      }
    >
      <div className="route">
        {description && (
          <p className="lead">
            <Prose text={description} />
          </p>
        )}
        {parameters.length > 0 && <h3>Parameters</h3>}
        {parameters.map(({ name, in: place, description, required, schema }) => (
          <Field
            key={name}
            api={api}
            row={[`${name} (${place})`, { ...schema, description }, required]}
          />
        ))}
        {body && <h3>Body</h3>}
        {body && <SchemaView api={api} schema={body.schema} />}
        <h3>Replies</h3>
        {Object.entries(responses).map(([status, { description, content = {} }]) => {
          const [type, media] = Object.entries(content)[0] ?? []
          const schema = {
            allOf: [content['application/json'] ? media!.schema : { type: type ?? 'no body' }],
            description,
          }
          return (
            <Field
              key={status}
              api={api}
              row={[status === 'default' ? '4xx, 5xx' : status, schema]}
            />
          )
        })}
      </div>
    </Disclosure>
  )
}
