import { useConversation } from 'paperclip-protocol/react'
import { assistant } from './contract.js'

export function Chat({ id }: { id: string }) {
  const { turns, status, connected, error, send, stop } = useConversation(assistant, 'chat', { id })
  return (
    <main>
      <header>
        <h1>Chat</h1>
        <a href="/">New conversation</a>
      </header>
      <div className="scroller" role="log" tabIndex={0}>
        <div>
          {turns.map(({ paperclip_id, messages, parts, failure }) => (
            <article key={paperclip_id}>
              {messages.map(({ content }, index) => (
                <p key={index} className="user">
                  {typeof content === 'string' ? content : JSON.stringify(content)}
                </p>
              ))}
              {parts.map((part, index) => (
                <p key={index} className={part.type === 'text' ? undefined : 'note'}>
                  {part.type === 'tool' ? `${part.name}: ${part.status}` : part.text}
                </p>
              ))}
              {failure && <p role="alert">{failure.error}</p>}
            </article>
          ))}
        </div>
      </div>
      <p role="status">{connected ? error : 'The gateway cannot be reached. Trying again…'}</p>
      <form action={(form) => void send(String(form.get('message')))}>
        <input name="message" aria-label="Message" autoComplete="off" autoFocus required />
        <button>Send</button>
        <button type="button" disabled={status === 'idle'} onClick={() => stop()}>
          Stop
        </button>
      </form>
    </main>
  )
}
