import type { ConversationSummary } from '../../protocol/messages.js'
import type { Client } from '../client.js'
import { liveList } from '../live-list.js'
import { quiet } from '../quiet.js'
import { oneAtATime } from './changes.js'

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
  const remove = (id: string) => quiet(client.deleteConversation(id))
  return liveList(LOADING, step, { remove }, (limit, show, report) => {
    const refresh = oneAtATime(() =>
      client
        .conversations({ limit })
        .then(
          ({ conversations, next_cursor }) =>
            show({ conversations, loading: false, more: !!next_cursor }),
          report,
        ),
    )
    return client.watchConversations(() => void refresh(), report)
  })
}
