import { createClient } from 'paperclip-protocol/client'
import { PaperclipProvider, useConversations } from 'paperclip-protocol/react'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { ignoreDoubleClicks, keepFocus } from './buttons.js'
import { ChatPage } from './chat/page.js'
import { DocumentsPage } from './documents/page.js'
import { PricesPage } from './prices/page.js'
import { SalesPage } from './sales/page.js'
import { SentimentPage } from './sentiment/page.js'
import { useHash } from './use-hash.js'
import './style.css'
import './chat/style.css'

const PAGES = [
  { hash: '#chat', title: 'Chat', Page: ChatPage },
  { hash: '#prices', title: 'Prices', Page: PricesPage },
  { hash: '#documents', title: 'Documents', Page: DocumentsPage },
  { hash: '#sales', title: 'Sales', Page: SalesPage },
  { hash: '#sentiment', title: 'Sentiment', Page: SentimentPage },
]

// The page's own folder, so that it works under any path prefix.
const client = createClient({ url: new URL('.', location.href) })

function App() {
  const hash = useHash()
  const current = PAGES.find((page) => page.hash === hash) ?? PAGES[0]!
  return (
    <>
      <header className="masthead">
        <strong>Paperclip</strong>
        <nav aria-label="Pages">
          {PAGES.map((page) => (
            <a key={page.hash} href={page.hash} aria-current={page === current && 'page'}>
              {page.title}
            </a>
          ))}
          <a href="console">Console</a>
        </nav>
      </header>
      <Outage />
      <main tabIndex={-1}>
        <current.Page />
      </main>
    </>
  )
}

function Outage() {
  // Every hook gives `connected`. This one keeps a stream open, so an idle page notices too.
  const { connected } = useConversations({ limit: 1 })
  return (
    <div className="outage" aria-live="polite">
      {!connected && <p>The server cannot be reached. Trying again…</p>}
    </div>
  )
}

const root = document.getElementById('root')!
ignoreDoubleClicks(root)
keepFocus(root)
createRoot(root).render(
  <StrictMode>
    <PaperclipProvider client={client}>
      <App />
    </PaperclipProvider>
  </StrictMode>,
)
