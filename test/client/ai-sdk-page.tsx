import { useChat } from '@ai-sdk/react'
import { StrictMode, useEffect, useState } from 'react'
import { createRoot } from 'react-dom/client'
import { createChatTransport } from '../../src/client/ai-sdk/index.js'
import { createClient, type PaperclipError } from '../../src/client/index.js'

const client = createClient()

function Chat() {
  const [saved] = useState(() => JSON.parse(sessionStorage.getItem('messages') ?? '[]'))
  const { messages, sendMessage, stop, status, error } = useChat({
    id: 'chat',
    messages: saved,
    resume: true,
    transport: createChatTransport(client, 'worker', 'work'),
  })
  useEffect(() => sessionStorage.setItem('messages', JSON.stringify(messages)), [messages])
  const failure = (error as PaperclipError | undefined)?.failure
  return (
    <>
      <button onClick={() => sendMessage({ text: 'Hi' })}>Send</button>
      <button onClick={stop}>Stop</button>
      <p>{status}</p>
      {messages.map(({ id, parts }) => (
        <p key={id}>{parts.map((part) => (part.type === 'text' ? part.text : ''))}</p>
      ))}
      {failure && <p>{`${failure.code} ${failure.traceback_id}`}</p>}
    </>
  )
}

function Page() {
  const [shown, show] = useState(true)
  return (
    <StrictMode>
      <button onClick={() => show(!shown)}>Toggle</button>
      {shown && <Chat />}
    </StrictMode>
  )
}

createRoot(document.querySelector('main')!).render(<Page />)
