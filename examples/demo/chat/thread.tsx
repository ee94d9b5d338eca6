import { useConversation } from 'paperclip-protocol/react'
import { useRef, useState } from 'react'
import { support } from '../../support/contract.js'
import { explain } from '../explain.js'
import { contentOf } from './attachment.js'
import { Composer } from './composer.js'
import { TurnView } from './turn.js'

const TURNS_AT_ONCE = 20
const SUGGESTIONS = ['Where is order 1042?', 'Refund order 1043', 'How do refunds work?']

interface Props {
  id: string
  draftName: string
  onSend: () => void
}

/** One conversation: its turns, and the box to write in. */
export function Thread({ id, draftName, onSend }: Props) {
  const chat = useConversation(support, 'chat', { id, limit: TURNS_AT_ONCE })
  const scroller = useRef<HTMLDivElement>(null)
  const box = useRef<HTMLTextAreaElement>(null)
  const [rejected, setRejected] = useState<{ cause: Error; again: () => void }>()
  const [problem, setProblem] = useState<string>()

  function send(text: string, files: File[] = []) {
    startTurn(() => chat.send({ role: 'user', content: contentOf(text, files) }))
    onSend()
    scroller.current?.scrollTo({ top: 0 })
    focusBox()
  }

  function startTurn(start: () => Promise<unknown>) {
    setProblem(undefined)
    start().catch((cause: Error) => setRejected({ cause, again: () => startTurn(start) }))
  }

  /** For what has no turn to show its failure in. */
  function attempt(action: Promise<unknown>) {
    setProblem(undefined)
    action.catch((cause: Error) => setProblem(explain(cause)))
  }

  function stop() {
    attempt(chat.stop())
    focusBox()
  }

  // On a touch screen, the keyboard would cover the reply.
  const hasMouse = matchMedia('(hover: hover)').matches
  const focusBox = () => hasMouse && box.current?.focus()
  // `send` also rejects for a turn that stops or fails. Only a refusal becomes `error`.
  const unsent = rejected?.cause.message === chat.error ? rejected : undefined
  const error = unsent
    ? `Your message was not sent. ${explain(unsent.cause)}`
    : (problem ?? (chat.connected && chat.error && 'This may be out of date. Reload the page.'))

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
              onEdit={(content) =>
                startTurn(() => chat.edit(turn.paperclip_id, { role: 'user', content }))
              }
              onRegenerate={() => startTurn(() => chat.regenerate(turn.paperclip_id))}
              onSwitch={(version) => attempt(chat.switchBranch(version))}
              onAnswer={(approved) => {
                attempt(chat.answer(approved))
                focusBox()
              }}
            />
          ))}
          {error && (
            <div className="row">
              <p role="alert">{error}</p>
              {unsent && <button onClick={unsent.again}>Send it again</button>}
            </div>
          )}
        </div>
      </div>
      <Composer
        ref={box}
        draftName={draftName}
        autoFocus={hasMouse}
        canSend={chat.connected}
        onSend={send}
        onStop={chat.status === 'idle' ? undefined : stop}
      />
    </>
  )
}
