import { useState, type KeyboardEvent, type Ref } from 'react'
import { Icon } from './icon.js'

interface Props {
  ref: Ref<HTMLTextAreaElement>
  autoFocus: boolean
  canSend: boolean
  onSend: (text: string) => void
  /** Given while a reply is live. */
  onStop?: () => void
}

/** Enter submits, unless it comes with Shift or ends an input method's word. */
export function onKeys(onEscape?: () => void) {
  return (event: KeyboardEvent<HTMLTextAreaElement>) => {
    if (event.nativeEvent.isComposing) return
    if (event.key === 'Escape') onEscape?.()
    if (event.key !== 'Enter' || event.shiftKey) return
    event.preventDefault()
    event.currentTarget.form?.requestSubmit()
  }
}

export function Composer({ ref, autoFocus, canSend, onSend, onStop }: Props) {
  const [draft, setDraft] = useState('')
  const text = draft.trim()
  const isReady = canSend && text !== ''

  function submit() {
    if (!isReady) return
    onSend(text)
    setDraft('')
  }

  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
    >
      <textarea
        ref={ref}
        autoFocus={autoFocus}
        aria-label="Message"
        placeholder="Write a message"
        rows={1}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={onKeys(onStop)}
      />
      {onStop && (
        <button type="button" aria-label="Stop" title="Stop (Esc)" onClick={onStop}>
          <Icon name="stop" />
        </button>
      )}
      {(!onStop || text) && (
        <button className="primary" aria-label="Send" title="Send (Enter)" aria-disabled={!isReady}>
          <Icon name="send" />
        </button>
      )}
    </form>
  )
}
