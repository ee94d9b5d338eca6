import type { AgentContract } from 'paperclip-protocol'
import { href } from '../address.js'
import { client } from '../gateway.js'
import { Alert, Empty, Pending, Status } from '../parts.js'
import type { AgentHealth } from '../replies.js'
import { usePoll } from '../use-poll.js'
import { Action } from './action.js'

const loadContracts = () => client.agents()

export function AgentsPage(props: { agents: AgentHealth[]; id?: string; action?: string }) {
  const callable = props.agents.filter(({ missing_scope }) => missing_scope === undefined)
  const locked = props.agents.filter((agent) => !callable.includes(agent))
  const { agents, id = (callable[0] ?? locked[0])?.agent_id, action } = props
  const { value: contracts, problem } = usePoll(loadContracts, 5000)
  if (agents.length === 0) {
    return (
      <Empty title="No agents">
        There is none that you may call. Agents are listed under <code>agents</code> in{' '}
        <code>paperclip.yaml</code>.
      </Empty>
    )
  }
  if (!contracts) return <Pending problem={problem} />
  const agent = agents.find(({ agent_id }) => agent_id === id)
  const contract = contracts.find(({ agent_id }) => agent_id === id)
  const link = ({ agent_id, health }: AgentHealth) => (
    <a key={agent_id} href={href('agents', { agent_id })} aria-current={agent_id === id}>
      <span>{agent_id}</span> <Status of={health} />
    </a>
  )
  return (
    <div className="agents">
      <nav aria-label="Agents">
        {callable.map(link)}
        {locked.length > 0 && <small>You may watch these, but not call them</small>}
        {locked.map(link)}
      </nav>
      <div className="stack">
        {agent ? (
          <Agent agent={agent} contract={contract} action={action} />
        ) : (
          <Empty title="No such agent">
            It may have been removed, or need a scope that you lack.
          </Empty>
        )}
      </div>
    </div>
  )
}

function Agent(props: { agent: AgentHealth; contract?: AgentContract; action?: string }) {
  const { agent_id, health, load, missing_scope } = props.agent
  const { contract } = props
  const names = Object.keys(contract?.actions ?? {})
  const action = names.find((name) => name === props.action) ?? names[0]
  return (
    <>
      <div className="heading">
        <div>
          <h1>
            {agent_id} {contract && <span className="tag">{contract.version}</span>}{' '}
            {contract?.resumable && <span className="tag">resumable</span>}
          </h1>
          <p className="muted">{contract?.description}</p>
        </div>
        <p className="muted">
          {load && `${load.active} running · ${load.waiting} waiting · `}
          <a href={href('runs', { agent_id })}>See its runs</a>
        </p>
      </div>
      {health === 'down' && (
        <Alert>This agent is down. The gateway keeps trying it, and its log has the cause.</Alert>
      )}
      {missing_scope !== undefined ? (
        <div className="card">
          <Empty title="You may not call this agent">
            It needs a token with the scope <code>{missing_scope}</code>.
          </Empty>
        </div>
      ) : contract && action ? (
        <>
          <nav className="tabs" aria-label="Actions">
            {names.map((name) => (
              <a
                key={name}
                href={href('agents', { agent_id, action: name })}
                aria-current={name === action}
              >
                {name}
              </a>
            ))}
          </nav>
          <Action key={`${agent_id}/${action}`} contract={contract} action={action} />
        </>
      ) : (
        <div className="card">
          <Empty title="No contract yet">Its actions appear here once it has described them.</Empty>
        </div>
      )}
    </>
  )
}
