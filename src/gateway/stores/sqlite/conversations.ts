import type {
  ClosedTurn,
  Conversation,
  ConversationKey,
  ConversationListener,
  ConversationStore,
  StoredTurn,
  TurnLink,
} from '../conversation-store.js'
import { ConversationListeners, pageOfConversations } from '../conversations.js'
import type { ConversationTables } from './conversation-tables.js'
import type { Parts } from './parts.js'

export class SqliteConversations implements ConversationStore {
  readonly #parts: Parts
  readonly #listeners = new ConversationListeners()

  constructor(parts: Parts) {
    this.#parts = parts
    parts.commits.onTurn = (key) => this.#listeners.announce(key)
  }

  async get(key: ConversationKey): Promise<Conversation | undefined> {
    return this.#read((tables) => tables.get(key))
  }

  list(
    user: string,
    page: { limit: number; cursor?: string },
  ): Promise<{ conversations: Conversation[]; next_cursor: string | null }> {
    return pageOfConversations(page, (...wanted) =>
      this.#read((tables) => tables.list(user, ...wanted)),
    )
  }

  async link(key: ConversationKey, runId: string): Promise<TurnLink | undefined> {
    return this.#read((tables) => tables.link(key, runId))
  }

  async links(key: ConversationKey, after: number, limit: number): Promise<TurnLink[]> {
    return this.#read((tables) => tables.links(key, after, limit))
  }

  async open(key: ConversationKey): Promise<TurnLink[]> {
    return this.#read((tables) => tables.open(key))
  }

  async branch(key: ConversationKey, n: number, limit: number): Promise<StoredTurn[]> {
    return this.#read((tables) => tables.branch(key, n, limit))
  }

  /** In a transaction of its own, so that a reply for which there is no room holds up no run. */
  async close(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    const ending = JSON.stringify(turn.ending)
    await this.#parts.file.change(Buffer.byteLength(ending), ({ conversations }) => {
      conversations.close(key, turn, ending)
    })
  }

  async blank(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    const { file, eraser } = this.#parts
    const found = await file.erase(({ conversations }) => conversations.blank(key, turn))
    if (found) this.#listeners.announce(key)
    await eraser.finish()
  }

  async erase(conversation: Conversation): Promise<boolean> {
    const { file, commits, eraser } = this.#parts
    const outcome = await file.erase(({ conversations }) =>
      commits.addsTurnTo(conversation) ? 'unsettled' : conversations.erase(conversation),
    )
    if (outcome === 'moved') return false
    if (outcome === 'unsettled') return commits.next.then(() => this.erase(conversation))
    if (outcome === 'erased') this.#listeners.announce(conversation)
    await eraser.finish()
    return true
  }

  async idle(time: number, limit: number): Promise<Conversation[]> {
    return this.#read((tables) => tables.idle(time, limit))
  }

  subscribe(user: string, listener: ConversationListener): () => void {
    return this.#listeners.add(user, listener)
  }

  #read<Result>(read: (tables: ConversationTables) => Result): Result {
    return this.#parts.file.read((tables) => read(tables.conversations))
  }
}
