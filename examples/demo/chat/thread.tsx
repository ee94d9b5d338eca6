import type { PaperclipError } from 'paperclip-protocol'
import { useClient, useConversation } from 'paperclip-protocol/react'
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
  /** It has no address yet. */
  isNew: boolean
  onSend: () => void
}

/** One conversation: its turns, and the box to write in. */
export function Thread({ id, isNew, onSend }: Props) {
  const client = useClient()
  const chat = useConversation(support, 'chat', { id, limit: TURNS_AT_ONCE })
  const scroller = useRef<HTMLDivElement>(null)
  const box = useRef<HTMLTextAreaElement>(null)
  const [problem, setProblem] = useState<string>()

  function send(text: string, files: File[] = [], putBack?: () => void) {
    startTurn(chat.send({ role: 'user', content: contentOf(text, files) }), putBack)
    onSend()
    scroller.current?.scrollTo({ top: 0 })
    focusBox()
  }

  /** A refused message goes back to where it was typed, even if this page has been left. */
  function startTurn(turn: Promise<unknown>, putBack?: () => void) {
    setProblem(undefined)
    turn.catch((cause: PaperclipError) => {
      // A turn that the gateway took has events, and shows its own failure.
      if (cause.paperclip_id && client.run(cause.paperclip_id).state.events.length > 0) return
      putBack?.()
      const was = cause.kind === 'network' ? 'may not have been' : 'was not'
      setProblem(`Your message ${was} sent. ${explain(cause)}`)
    })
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
  const isEmpty = !chat.loading && chat.turns.length === 0
  const error =
    problem ?? (chat.connected && chat.error && 'This may be out of date. Reload the page.')

  return (
    <>
      <div className="scroller" ref={scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div className="turns">
          {chat.more && (
            <button onClick={() => attempt(chat.loadEarlier())}>Show earlier messages</button>
          )}
          {isEmpty && !chat.error && (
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
              onEdit={(content, putBack) =>
                startTurn(chat.edit(turn.paperclip_id, { role: 'user', content }), putBack)
              }
              onRegenerate={() => startTurn(chat.regenerate(turn.paperclip_id))}
              onSwitch={(version) => attempt(chat.switchBranch(version))}
              onAnswer={(approved) => {
                attempt(chat.answer(approved))
                focusBox()
              }}
            />
          ))}
          {error && <p role="alert">{error}</p>}
        </div>
      </div>
      <Composer
        ref={box}
        // An empty conversation is in no list, so its draft is that of the next new one.
        draftName={isNew || isEmpty ? 'new' : id}
        autoFocus={hasMouse}
        canSend={chat.connected}
        onSend={send}
        onStop={chat.status === 'idle' ? undefined : stop}
      />
    </>
  )
}
