import { beside, setToken, token, url } from '../gateway.js'
import { Alert, Card, Empty, Pending } from '../parts.js'
import { SignIn } from '../sign-in.js'
import { usePoll } from '../use-poll.js'
import { getOpenApi, type OpenApi } from './openapi.js'
import { Field } from './schema-view.js'
import { Action, Route } from './sections.js'

export function App() {
  const { value: api, problem } = usePoll(getOpenApi)
  const signedOut = problem?.code === 'unauthorized'
  return (
    <>
      <header className="top">
        <a className="brand" href="#">
          Paperclip API
        </a>
        <nav>
          <a href={beside('console')}>Console</a>
        </nav>
        <div className="user">
          {api && <button onClick={() => download(api)}>Download openapi.json</button>}
          {api && token && <button onClick={() => setToken(undefined)}>Sign out</button>}
        </div>
      </header>
      <main>
        {signedOut && <SignIn reason={problem.message} />}
        {!signedOut && problem && <Alert>{problem.message} This page keeps trying.</Alert>}
        {!api && !problem && <Pending />}
        {api && <Reference api={api} />}
      </main>
    </>
  )
}

/** From memory, since a link could not carry the token. */
function download(api: OpenApi): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(api, null, 2)]))
  Object.assign(document.createElement('a'), { href, download: 'openapi.json' }).click()
  URL.revokeObjectURL(href)
}

function Reference({ api }: { api: OpenApi }) {
  const agents = api['x-paperclip-agents']
  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method, path, operation })),
  )
  return (
    <div className="agents">
      <nav aria-label="Contents">
        {agents.map(({ agent_id }) => (
          <a key={agent_id} href={`#agent-${agent_id}`}>
            {agent_id}
          </a>
        ))}
        <a href="#routes">Routes</a>
        <a href="#messages">Messages</a>
      </nav>
      <div className="stack">
        {agents.length === 0 && (
          <Empty title="No actions">They appear once their agent has described them.</Empty>
        )}
        {agents.map((contract) => (
          <div key={contract.agent_id} className="stack" id={`agent-${contract.agent_id}`}>
            <div>
              <h1>
                {contract.agent_id} <span className="tag">{contract.version}</span>
              </h1>
              <p className="muted">{contract.description}</p>
            </div>
            {Object.keys(contract.actions).map((action) => (
              <Action key={action} api={api} contract={contract} action={action} />
            ))}
          </div>
        ))}
        <div id="routes">
          <h1>Routes</h1>
          <p className="muted">
            Under <code>{url}</code>.{' '}
            {api.security.length > 0 && 'They need a signed-in user, unless marked.'}
          </p>
        </div>
        {api.tags.map(({ name }) => (
          <Card key={name} title={name}>
            {routes
              .filter(({ operation }) => operation.tags.includes(name))
              .map((route) => (
                <Route key={route.operation.operationId} api={api} {...route} />
              ))}
          </Card>
        ))}
        <h1 id="messages">Messages</h1>
        <div className="card">
          {['CallerToGateway', 'GatewayToCaller', 'GatewayToAgent', 'AgentToGateway'].map(
            (name) => (
              <Field key={name} api={api} row={[name, api.components.schemas[name]!]} />
            ),
          )}
        </div>
      </div>
    </div>
  )
}
