import { useConversation } from 'paperclip-protocol/react'
import { useRef, useState } from 'react'
import { support } from '../../support/contract.js'
import { contentOf } from './attachment.js'
import { Composer } from './composer.js'
import { TurnView } from './turn.js'

const TURNS_AT_ONCE = 20
const SUGGESTIONS = ['Where is order 1042?', 'Refund order 1043', 'How do refunds work?']

/** One conversation: its turns, and the box to write in. */
export function Thread({ id, onSend }: { id: string; onSend: () => void }) {
  const chat = useConversation(support, 'chat', { id, limit: TURNS_AT_ONCE })
  const scroller = useRef<HTMLDivElement>(null)
  const box = useRef<HTMLTextAreaElement>(null)
  const [rejected, setRejected] = useState<{ text: string; files: File[]; reason: string }>()
  const [problem, setProblem] = useState<string>()

  function send(text: string, files: File[] = []) {
    setProblem(undefined)
    chat
      .send({ role: 'user', content: contentOf(text, files) })
      .catch(({ message }: Error) => setRejected({ text, files, reason: message }))
    onSend()
    scroller.current?.scrollTo({ top: 0 })
    focusBox()
  }

  /** For what has no turn to show its failure in. */
  function attempt(action: Promise<unknown>) {
    setProblem(undefined)
    action.catch(({ message }: Error) => setProblem(message))
  }

  // On a touch screen, the keyboard would cover the reply.
  const hasMouse = matchMedia('(hover: hover)').matches
  const focusBox = () => hasMouse && box.current?.focus()
  // `send` also rejects for a turn that stops or fails. Only a refusal becomes `error`.
  const unsent = rejected?.reason === chat.error ? rejected : undefined
  const error = problem ?? ((chat.connected || unsent) && chat.error)

  return (
    <>
      <div className="scroller" ref={scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div className="turns">
          {chat.more && (
            <button onClick={() => attempt(chat.loadEarlier())}>Show earlier messages</button>
          )}
          {!chat.loading && !chat.error && chat.turns.length === 0 && (
            <div className="welcome stack">
              <h2>How can we help?</h2>
              <p className="muted">
                Ask about an order, or get a refund. Reload or open a second tab at any moment.
              </p>
              <div className="row">
                {SUGGESTIONS.map((text) => (
                  <button key={text} onClick={() => send(text)}>
                    {text}
                  </button>
                ))}
              </div>
            </div>
          )}
          {chat.turns.map((turn) => (
            // Versions of a turn share a key, so the focus stays on the button that switches them.
            <TurnView
              key={turn.alternatives[0] ?? turn.paperclip_id}
              turn={turn}
              onEdit={(content) => void chat.edit(turn.paperclip_id, { role: 'user', content })}
              onRegenerate={() => void chat.regenerate(turn.paperclip_id)}
              onSwitch={(version) => attempt(chat.switchBranch(version))}
              onAnswer={(approved) => {
                attempt(chat.answer(approved))
                focusBox()
              }}
            />
          ))}
          {error && (
            <div className="row">
              <p role="alert">{unsent ? `Your message was not sent. ${error}` : error}</p>
              {unsent && (
                <button onClick={() => send(unsent.text, unsent.files)}>Send it again</button>
              )}
            </div>
          )}
        </div>
      </div>
      <Composer
        ref={box}
        autoFocus={hasMouse}
        canSend={chat.connected}
        onSend={send}
        onStop={chat.status === 'idle' ? undefined : () => attempt(chat.stop())}
      />
    </>
  )
}
