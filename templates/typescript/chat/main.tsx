import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { Chat } from './Chat.js'

// The conversation's id is in the address, so a reload or a second tab shows the same one.
const id = new URLSearchParams(location.search).get('id') || crypto.randomUUID()
history.replaceState(null, '', `?${new URLSearchParams({ id })}`)

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <Chat id={id} />
  </StrictMode>,
)
