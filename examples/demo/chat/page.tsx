import { useConversations } from 'paperclip-protocol/react'
import { useRef, useState } from 'react'
import { ON_STAND_IN } from '../../support/contract.js'
import { useAgents } from '../use-agents.js'
import { useHash } from '../use-hash.js'
import { Conversations } from './conversations.js'
import { IconButton } from './icon.js'
import { Thread } from './thread.js'

export function ChatPage() {
  const list = useConversations()
  const onStandIn = useAgents(list.connected)?.some(
    ({ description }) => description === ON_STAND_IN,
  )
  const [listing, setListing] = useState(false)
  const toggle = useRef<HTMLButtonElement>(null)
  // A new conversation's id goes into the address with its first message.
  const [unused, setUnused] = useState(() => crypto.randomUUID())
  const id = /^#chat\/([\w.:-]{1,128})$/.exec(useHash())?.[1] ?? unused

  function keepInAddress() {
    if (id !== unused) return
    location.replace(`#chat/${id}`)
    setUnused(crypto.randomUUID())
  }

  /** On a phone, the list is hidden with the link that has the focus. */
  function closeList() {
    setListing(false)
    toggle.current?.focus()
  }

  return (
    <div className={listing ? 'chat listing' : 'chat'}>
      <Conversations list={list} current={id} onOpen={closeList} />
      <div className="thread">
        <header>
          <IconButton
            icon={listing ? 'cross' : 'list'}
            ref={toggle}
            label="Conversations"
            aria-expanded={listing}
            onClick={() => setListing(!listing)}
          />
          <div>
            <h1>Support</h1>
            {onStandIn && (
              <small>
                A rule-based stand-in answers. For a real model, set <code>MODEL_URL</code>.
              </small>
            )}
          </div>
        </header>
        <Thread key={id} id={id} isNew={id === unused} onSend={keepInAddress} />
      </div>
    </div>
  )
}
