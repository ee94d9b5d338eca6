import type { ConversationSummary } from '../../protocol/messages.js'
import type { Client } from '../client.js'
import { quiet } from '../quiet.js'
import { oneAtATime } from './changes.js'

/** The most that a gateway puts on one page. */
const MOST_SHOWN = 1000

export interface ConversationsState {
  /** The latest first. */
  readonly conversations: readonly ConversationSummary[]
  /** The first list has not come yet. */
  readonly loading: boolean
  /** Whether there are more than the list shows. */
  readonly more: boolean
  /** Why the list is not live, if it is not. */
  readonly error?: string
}

export interface ConversationsActions {
  /** As `client.deleteConversation`. Nobody has to await it. */
  readonly remove: (conversation_id: string) => Promise<void>
  /** Makes the list longer by `limit`, up to 1,000. */
  readonly loadMore: () => void
}

export const LOADING: ConversationsState = { conversations: [], loading: true, more: false }

/** The caller's latest conversations, kept live while someone is subscribed. */
export function conversationList(client: Client, step: number) {
  let state = LOADING
  let limit = step
  let changed: (() => void) | undefined

  function show(next: ConversationsState): void {
    state = next
    changed?.()
  }

  const report = ({ message }: Error) => show({ ...state, loading: false, error: message })

  const refresh = oneAtATime(() =>
    client
      .conversations({ limit: Math.min(limit, MOST_SHOWN) })
      .then(
        ({ conversations, next_cursor }) =>
          show({ conversations, loading: false, more: !!next_cursor }),
        report,
      ),
  )

  const actions: ConversationsActions = {
    remove: (id) => quiet(client.deleteConversation(id)),
    loadMore() {
      limit += step
      void refresh()
    },
  }

  return {
    actions,
    subscribe(listener: () => void): () => void {
      changed = listener
      const stop = client.watchConversations(() => void refresh(), report)
      return () => {
        changed = undefined
        stop()
      }
    },
    get state() {
      return state
    },
  }
}
