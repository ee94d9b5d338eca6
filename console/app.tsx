import { PaperclipProvider } from 'paperclip-protocol/react'
import { href, useAddress } from './address.js'
import { AgentsPage } from './agents/agents-page.js'
import { client, getOverview, setToken, token, type Overview } from './gateway.js'
import { Alert, Pending } from './parts.js'
import { RunPage } from './run/run-page.js'
import { RunsPage } from './runs/runs-page.js'
import { SearchBox, SearchPage } from './search.js'
import { SignIn } from './sign-in.js'
import { usePoll } from './use-poll.js'

export function App() {
  const { value, problem } = usePoll(getOverview, 3000)
  const signedOut = problem?.code === 'unauthorized'
  const overview = signedOut ? undefined : value
  return (
    <>
      <header className="top">
        <a className="brand" href={href('runs')}>
          <svg viewBox="0 0 24 24" aria-hidden>
            <path d="M18 8v8a6 6 0 0 1-12 0V6a4 4 0 0 1 8 0v10a2 2 0 0 1-4 0V8" />
          </svg>
          Paperclip
        </a>
        {overview && <Navigation overview={overview} />}
      </header>
      <main>
        {signedOut && <SignIn reason={problem.message} />}
        {!signedOut && problem && <Alert>{problem.message} The console keeps trying.</Alert>}
        {!value && !problem && <Pending />}
        {overview && (
          <PaperclipProvider key={overview.user_id} client={client}>
            <Page overview={overview} />
          </PaperclipProvider>
        )}
      </main>
    </>
  )
}

function Navigation({ overview }: { overview: Overview }) {
  const onAgents = useAddress().page === 'agents'
  const down = overview.agents.filter(({ health }) => health === 'down').length
  return (
    <>
      <nav>
        <a href={href('runs')} aria-current={!onAgents}>
          Runs
        </a>
        <a href={href('agents')} aria-current={onAgents}>
          Agents {down > 0 && <span className="tag bad">{down} down</span>}
        </a>
      </nav>
      <SearchBox />
      <div className="user">
        <span title="Signed in as">{overview.user_id}</span>
        {token && <button onClick={() => setToken(undefined)}>Sign out</button>}
      </div>
    </>
  )
}

function Page({ overview }: { overview: Overview }) {
  const { page, query } = useAddress()
  const { id = '', agent_id, action, q = '' } = query
  if (page === 'run') return <RunPage key={id} id={id} overview={overview} />
  if (page === 'search') return <SearchPage text={q} />
  if (page === 'agents')
    return <AgentsPage agents={overview.agents} id={agent_id} action={action} />
  return <RunsPage overview={overview} filter={query} />
}
