import { PaperclipProvider } from 'paperclip-protocol/react'
import { useState } from 'react'
import { href, useAddress, useScrollMemory, type Place } from './address.js'
import { AgentsPage } from './agents/agents-page.js'
import { beside, client, getOverview, setToken, token } from './gateway.js'
import { Shown } from './lists/use-live.js'
import { Alert, Empty, Pending } from './parts.js'
import type { Overview } from './replies.js'
import { RunPage } from './run/run-page.js'
import { RunsPage } from './runs/runs-page.js'
import { SearchBox, SearchPage } from './search.js'
import { SignIn } from './sign-in.js'
import { usePoll } from './use-poll.js'
import { ConversationPage } from './views/conversation.js'
import { ConversationsPage } from './views/conversations.js'
import { QuestionsPage } from './views/questions.js'
import { SchedulesPage } from './views/schedules.js'
import { UsagePage } from './views/usage.js'
import { WebhooksPage } from './views/webhooks.js'

const TABS: { place: Place; name: string; forAdmin?: true }[] = [
  { place: 'runs', name: 'Runs' },
  { place: 'questions', name: 'Questions' },
  { place: 'conversations', name: 'Conversations' },
  { place: 'usage', name: 'Usage' },
  { place: 'agents', name: 'Agents' },
  { place: 'schedules', name: 'Schedules', forAdmin: true },
  { place: 'webhooks', name: 'Webhooks', forAdmin: true },
]

/** The tab that a page belongs to. */
const tabOf = (page: string) =>
  TABS.find(({ place }) => place === page || place === `${page}s`) ?? TABS[0]!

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
        {overview && <SignedIn key={overview.user_id} overview={overview} />}
      </main>
    </>
  )
}

function Navigation({ overview }: { overview: Overview }) {
  const current = tabOf(useAddress().page)
  const down = overview.agents.filter(({ health }) => health === 'down').length
  return (
    <>
      <nav aria-label="Views">
        {TABS.filter(({ forAdmin }) => overview.admin || !forAdmin).map(({ place, name }) => (
          <a key={place} href={href(place)} aria-current={place === current.place}>
            {name} {place === 'agents' && down > 0 && <span className="tag bad">{down} down</span>}
          </a>
        ))}
        <a href={beside('docs')}>API docs</a>
      </nav>
      <SearchBox />
      <div className="user">
        <span title="Signed in as">{overview.user_id}</span>
        {token && <button onClick={() => setToken(undefined)}>Sign out</button>}
      </div>
    </>
  )
}

function SignedIn({ overview }: { overview: Overview }) {
  const [shown] = useState(() => new Map<string, unknown>())
  return (
    <PaperclipProvider client={client}>
      <Shown value={shown}>
        <Page overview={overview} />
      </Shown>
    </PaperclipProvider>
  )
}

function Page({ overview }: { overview: Overview }) {
  const { page, query } = useAddress()
  // Here and not above, so that it scrolls in the render that shows the page, before a list is read.
  useScrollMemory()
  const { id = '', agent_id, action, q = '' } = query
  if (tabOf(page).forAdmin && !overview.admin) {
    return (
      <Empty title="This view is for admins">
        Sign in with a token that has the scope <code>paperclip:admin</code>.
      </Empty>
    )
  }
  if (page === 'run') return <RunPage key={id} id={id} overview={overview} />
  if (page === 'search') return <SearchPage text={q} />
  if (page === 'questions') return <QuestionsPage />
  if (page === 'conversations') return <ConversationsPage overview={overview} query={query} />
  if (page === 'conversation') return <ConversationPage query={query} />
  if (page === 'usage') return <UsagePage query={query} />
  if (page === 'schedules') return <SchedulesPage />
  if (page === 'webhooks') return <WebhooksPage />
  if (page === 'agents')
    return <AgentsPage agents={overview.agents} id={agent_id} action={action} />
  return <RunsPage overview={overview} query={query} />
}
