import { useRef, type KeyboardEvent, type Ref } from 'react'
import { useDraft } from '../use-draft.js'
import { FileName } from './attachment.js'
import { Icon, IconButton } from './icon.js'

interface Props {
  ref: Ref<HTMLTextAreaElement>
  /** Each conversation keeps its own unsent message under this name. */
  draftName: string
  autoFocus: boolean
  canSend: boolean
  onSend: (text: string, files: File[], putBack: () => void) => void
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

export function Composer({ ref, draftName, autoFocus, canSend, onSend, onStop }: Props) {
  const [draft, setDraft] = useDraft(`message:${draftName}`, '')
  const [files, setFiles] = useDraft<File[]>(`files:${draftName}`, [])
  const picker = useRef<HTMLInputElement>(null)
  const text = draft.trim()
  const hasContent = text !== '' || files.length > 0
  const isReady = canSend && hasContent

  function submit() {
    if (!isReady) return
    onSend(text, files, () => {
      setDraft((since) => `${text}\n${since}`.trim())
      setFiles((since) => [...files, ...since])
    })
    setFiles([])
    setDraft('')
  }

  return (
    <form
      className="composer"
      tabIndex={-1}
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
    >
      {files.length > 0 && (
        <div className="files">
          {files.map((file, at) => (
            <span key={at} className="file">
              <FileName file={file} />
              <IconButton
                icon="cross"
                label={`Remove ${file.name}`}
                onClick={() => setFiles(files.toSpliced(at, 1))}
              />
            </span>
          ))}
        </div>
      )}
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          setFiles([...files, ...(target.files ?? [])])
          // Lets the same file be chosen again.
          target.value = ''
        }}
      />
      <IconButton icon="attach" label="Attach a file" onClick={() => picker.current?.click()} />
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
      {(!onStop || hasContent) && (
        <button className="primary" aria-label="Send" title="Send (Enter)" aria-disabled={!isReady}>
          <Icon name="send" />
        </button>
      )}
    </form>
  )
}
