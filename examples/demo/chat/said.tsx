import type { Turn } from 'paperclip-protocol'
import { useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { onKeys } from './composer.js'
import { IconButton } from './icon.js'

interface Props {
  messages: Turn['messages']
  onEdit: (text: string) => void
}

/** What the user wrote, which they can edit. */
export function Said({ messages, onEdit }: Props) {
  const [edited, setEdited] = useState<string>()
  const editButton = useRef<HTMLButtonElement>(null)
  const text = messages
    .flatMap(({ content }) => (typeof content === 'string' ? content : content.map(textOf)))
    .join('\n')

  function close() {
    flushSync(() => setEdited(undefined))
    editButton.current?.focus()
  }

  if (edited === undefined) {
    return (
      <div className="said">
        <IconButton icon="edit" label="Edit" ref={editButton} onClick={() => setEdited(text)} />
        <p>{text || 'This message was deleted.'}</p>
      </div>
    )
  }
  return (
    <form
      className="editor stack"
      onSubmit={(event) => {
        event.preventDefault()
        if (!edited.trim()) return
        onEdit(edited.trim())
        close()
      }}
    >
      <textarea
        autoFocus
        aria-label="Edited message"
        value={edited}
        onChange={(event) => setEdited(event.target.value)}
        onFocus={({ target }) => target.setSelectionRange(edited.length, edited.length)}
        onKeyDown={onKeys(close)}
      />
      <div className="row">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button className="primary">Save and send</button>
      </div>
    </form>
  )
}

const textOf = ({ text }: Record<string, unknown>) => (typeof text === 'string' ? text : '[Image]')
