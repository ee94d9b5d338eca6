import type { ConversationsHook } from 'paperclip-protocol/react'
import { useRef, useState } from 'react'
import { explain } from '../explain.js'
import { Icon, IconButton } from './icon.js'

interface Props {
  list: ConversationsHook
  current: string
  onOpen: () => void
}

export function Conversations({ list, current, onOpen }: Props) {
  const [refusal, setRefusal] = useState<string>()
  const newLink = useRef<HTMLAnchorElement>(null)

  async function remove(id: string, title: string) {
    if (!confirm(`Delete "${title}" for good?`)) return
    setRefusal(undefined)
    newLink.current?.focus()
    try {
      await list.remove(id)
      if (id === current) location.replace('#chat')
    } catch (error) {
      setRefusal(`It was not deleted. ${explain(error as Error)}`)
    }
  }

  const problem =
    refusal ?? (list.connected && list.error && 'This list may be out of date. Reload the page.')
  return (
    <nav className="conversations" aria-label="Conversations" tabIndex={-1}>
      <a className="button" href="#chat" ref={newLink} onClick={onOpen}>
        <Icon name="add" /> New conversation
      </a>
      {problem && <p role="alert">{problem}</p>}
      {!list.loading && !list.error && list.conversations.length === 0 && (
        <p className="muted">Your conversations will be here, live in every tab.</p>
      )}
      <ul>
        {list.conversations.map(({ conversation_id: id, title: given }) => {
          const title = given || 'Untitled'
          return (
            <li key={id}>
              <a href={`#chat/${id}`} aria-current={id === current && 'page'} onClick={onOpen}>
                {title}
              </a>
              <IconButton
                icon="delete"
                label={`Delete ${title}`}
                onClick={() => void remove(id, title)}
              />
            </li>
          )
        })}
      </ul>
      {list.more && <button onClick={list.loadMore}>Show more</button>}
    </nav>
  )
}
