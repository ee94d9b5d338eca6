/** What an edge may ask about conversations. A turn is started like any other run. */
import { refusal, type PaperclipError } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { ConversationPage, TurnPage } from '../../../protocol/messages.js'
import { CONVERSATION_ID } from '../../../protocol/names.js'
import { PATIENCE_MS, REPLIES, type ByteBudget } from '../../budget/budget.js'
import type { Conversation, ConversationListener } from '../../stores/conversation-store.js'
import type { Caller } from '../caller.js'
import { readTurnPage, type TurnQuery } from '../conversations/turn-page.js'
import type { TurnStores } from '../conversations/turns.js'
import type { Eraser } from './eraser.js'
import { LIST_BYTES } from './large-reads.js'
import type { PageQuery } from './open-questions.js'

/** Whose conversations are meant. Only an admin may name another user. */
interface Whose {
  user_id?: string
}

function unknownConversation(id: string): PaperclipError {
  const message = `There is no conversation "${clip(id)}". It begins with its first turn, and may have been deleted.`
  return refusal('unknown_run', message)
}

/** Gives nothing if the caller may see none of them. An agent never may. */
function ownerFor(caller: Caller, { user_id = caller.user }: Whose): string | undefined {
  return !caller.parent && (caller.admin || user_id === caller.user) ? user_id : undefined
}

export class ConversationService {
  readonly #stores: TurnStores
  readonly #budget: ByteBudget
  readonly #eraser: Eraser

  constructor(stores: TurnStores, budget: ByteBudget, eraser: Eraser) {
    this.#stores = stores
    this.#budget = budget
    this.#eraser = eraser
  }

  async list(caller: Caller, query: PageQuery & Whose): Promise<ConversationPage> {
    const user = ownerFor(caller, query)
    if (user === undefined) return { conversations: [], next_cursor: null }
    const { limit, cursor } = query
    const page = await this.#stores.conversations.list(user, { limit, cursor })
    const conversations = page.conversations.map(({ conversation_id, title, updated_at }) => ({
      conversation_id,
      title,
      updated_at: new Date(updated_at).toISOString(),
    }))
    return { conversations, next_cursor: page.next_cursor }
  }

  async turns(caller: Caller, id: string, query: TurnQuery & Whose): Promise<TurnPage> {
    const conversation = await this.#find(caller, id, query)
    const read = () => readTurnPage(this.#stores, conversation, query, LIST_BYTES)
    return this.#budget.briefly(REPLIES, LIST_BYTES, read, PATIENCE_MS)
  }

  /** Returns a function to stop. */
  watch(caller: Caller, whose: Whose, listener: ConversationListener): () => void {
    const user = ownerFor(caller, whose)
    return user === undefined ? () => {} : this.#stores.conversations.subscribe(user, listener)
  }

  /** Cancels its live turns, and erases it with their runs. */
  async erase(caller: Caller, id: string, whose: Whose): Promise<void> {
    await this.#eraser.eraseConversation(await this.#find(caller, id, whose))
  }

  async #find(caller: Caller, conversation_id: string, whose: Whose): Promise<Conversation> {
    const user = ownerFor(caller, whose)
    const mayExist = user !== undefined && CONVERSATION_ID.test(conversation_id)
    const found = mayExist && (await this.#stores.conversations.get({ user, conversation_id }))
    if (!found) throw unknownConversation(conversation_id)
    return found
  }
}
