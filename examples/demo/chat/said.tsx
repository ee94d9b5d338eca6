import type { Turn } from 'paperclip-protocol'
import { useRef } from 'react'
import { flushSync } from 'react-dom'
import { useDraft } from '../use-draft.js'
import { Attachment, contentOf, Uploading, type Attached } from './attachment.js'
import { onKeys } from './composer.js'
import { IconButton } from './icon.js'

export interface SaidProps {
  turn: Turn
  onEdit: (content: Turn['messages'][number]['content'], putBack: () => void) => void
}

/** What the user wrote, which they can edit. */
export function Said({ turn, onEdit }: SaidProps) {
  const [edited, setEdited] = useDraft<string | undefined>(`edit:${turn.paperclip_id}`, undefined)
  const editButton = useRef<HTMLButtonElement>(null)
  const parts = turn.messages.flatMap(({ content }) =>
    typeof content === 'string' ? [{ text: content }] : content,
  )
  const files = parts.flatMap(({ file }) => (file ? [file as Attached] : []))
  const text = parts
    .filter(({ file }) => !file)
    .map(textOf)
    .join('\n')

  function close() {
    flushSync(() => setEdited(undefined))
    editButton.current?.focus()
  }

  if (edited === undefined) {
    return (
      <>
        {files.length > 0 && (
          <div className="files">
            {files.map((file, at) => (
              <Attachment key={at} file={file} />
            ))}
            {turn.last_seq === 0 && <Uploading id={turn.paperclip_id} />}
          </div>
        )}
        <div className="said">
          <IconButton icon="edit" label="Edit" ref={editButton} onClick={() => setEdited(text)} />
          {(text || files.length === 0) && <p>{text || 'This message was deleted.'}</p>}
        </div>
      </>
    )
  }
  return (
    <form
      className="editor stack"
      onSubmit={(event) => {
        event.preventDefault()
        if (!edited.trim() && files.length === 0) return
        onEdit(contentOf(edited.trim(), files), () => setEdited(edited))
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
