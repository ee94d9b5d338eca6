/** What every store does in the same way for conversations: paging, and telling listeners. */
import type { Conversation, ConversationKey, ConversationListener } from './conversation-store.js'
import { badCursor } from '../runs/bad-cursor.js'

/** A page of a branch ends with the turn that takes it past this size. */
export const BRANCH_BYTES = 1024 * 1024

/** A user's conversations are in the order of their time, and then of their id. */
export type ConversationPlace = [updated_at: number, conversation_id: string]

/** `find` gives the last `limit` conversations before a place, the latest first. */
export async function pageOfConversations(
  { limit, cursor }: { limit: number; cursor?: string },
  find: (before: ConversationPlace, limit: number) => Conversation[] | Promise<Conversation[]>,
): Promise<{ conversations: Conversation[]; next_cursor: string | null }> {
  // One more than is shown tells whether there is a further page.
  const found = await find(placeIn(cursor), limit + 1)
  const last = found.length > limit ? found[limit - 1] : undefined
  return {
    conversations: found.slice(0, limit),
    next_cursor: last ? `${last.updated_at}-${last.conversation_id}` : null,
  }
}

function placeIn(cursor = '999999999999999-z'): ConversationPlace {
  const [, updated_at, id] = /^(\d{1,15})-([\w.:-]{1,128})$/.exec(cursor) ?? []
  if (id) return [Number(updated_at), id]
  throw badCursor()
}

/** Who in this process is listening to which user's conversations. */
export class ConversationListeners {
  readonly #byUser = new Map<string, Set<ConversationListener>>()

  add(user: string, listener: ConversationListener): () => void {
    const listeners = this.#byUser.get(user) ?? new Set()
    this.#byUser.set(user, listeners.add(listener))
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#byUser.delete(user)
    }
  }

  announce({ user, conversation_id }: ConversationKey): void {
    this.#byUser.get(user)?.forEach((listener) => listener.changed(conversation_id))
  }

  trouble(): void {
    for (const listeners of this.#byUser.values()) for (const one of listeners) one.trouble()
  }
}
