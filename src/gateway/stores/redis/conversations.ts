import type {
  ClosedTurn,
  Conversation,
  ConversationKey,
  ConversationListener,
  ConversationStore,
  NewTurn,
  StoredTurn,
  TurnLink,
} from '../conversation-store.js'
import { ConversationListeners, pageOfConversations } from '../conversations.js'
import { bodyJsonOf, linkJsonOf, parseLink, parseTurn } from '../shared/turns.js'
import type { Connection } from './connection.js'
import { releaseRest } from './files.js'
import { sortable } from './indexes.js'

export type Summary = [
  name: string,
  created_at: string,
  updated_at: string,
  title: string,
  turns: string,
]

/** An id holds no quotation mark, so the last one in a name ends the user. */
export const conversationNameOf = ({ user, conversation_id }: ConversationKey): string =>
  `${JSON.stringify(user)}:${conversation_id}`

export function keyIn(name: string): ConversationKey {
  const end = name.lastIndexOf('"') + 1
  return { user: JSON.parse(name.slice(0, end)) as string, conversation_id: name.slice(end + 1) }
}

export const toConversation = ([
  name,
  created_at,
  updated_at,
  title,
  turns,
]: Summary): Conversation => ({
  ...keyIn(name),
  created_at: Number(created_at),
  updated_at: Number(updated_at),
  title: JSON.parse(title) as string,
  turns: Number(turns),
})

/** What the script that creates a run needs to add its turn. */
export function turnArguments({ conversation, turn }: NewTurn): [facts: string, body: string] {
  const facts = {
    name: conversationNameOf(conversation),
    n: turn.n,
    created_at: String(conversation.created_at),
    updated_at: String(conversation.updated_at),
    title: JSON.stringify(conversation.title),
    link: linkJsonOf(turn),
  }
  return [JSON.stringify(facts), bodyJsonOf(turn)]
}

export class RedisConversations implements ConversationStore {
  readonly #connection: Connection
  readonly #listeners = new ConversationListeners()

  constructor(connection: Connection) {
    this.#connection = connection
    connection.on('message', (message) => {
      if (message[0] === 'T') this.#listeners.announce(keyIn(message.slice(1)))
    })
    // Not at the start of an outage, when nothing could be read again.
    connection.on('up', () => this.#listeners.trouble())
    connection.on('reset', () => this.#listeners.trouble())
  }

  async get(key: ConversationKey): Promise<Conversation | undefined> {
    const summary = await this.#connection.script<Summary>('conversation', conversationNameOf(key))
    return summary[1] ? toConversation(summary) : undefined
  }

  list(
    user: string,
    page: { limit: number; cursor?: string },
  ): Promise<{ conversations: Conversation[]; next_cursor: string | null }> {
    return pageOfConversations(page, async ([updated_at, id], limit) => {
      const values = [JSON.stringify(user), sortable(updated_at) + id, limit]
      const found = await this.#connection.script<Summary[]>('conversations', ...values)
      return found.filter(([, created_at]) => created_at).map(toConversation)
    })
  }

  async link(key: ConversationKey, runId: string): Promise<TurnLink | undefined> {
    const json = await this.#connection.script<string | null>(
      'link',
      conversationNameOf(key),
      runId,
    )
    return json ? parseLink(json) : undefined
  }

  async links(key: ConversationKey, after: number, limit: number): Promise<TurnLink[]> {
    return (
      await this.#connection.script<string[]>('links', conversationNameOf(key), after, limit)
    ).map(parseLink)
  }

  async open(key: ConversationKey): Promise<TurnLink[]> {
    return (await this.#connection.script<string[]>('openTurns', conversationNameOf(key))).map(
      parseLink,
    )
  }

  async branch(key: ConversationKey, n: number, limit: number): Promise<StoredTurn[]> {
    const turns = await this.#connection.script<[string, string][]>(
      'branch',
      conversationNameOf(key),
      n,
      limit,
    )
    return turns.map(([link, body]) => parseTurn(link, body))
  }

  close(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    return this.#replace(key, turn, 'close')
  }

  blank(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    return this.#replace(key, turn, 'blank')
  }

  async erase(conversation: Conversation): Promise<boolean> {
    const values = [conversationNameOf(conversation), conversation.created_at, conversation.turns]
    const outcome = await this.#connection.script<number>('eraseConversation', ...values)
    if (outcome === 2) await releaseRest(this.#connection, conversation)
    return outcome > 0
  }

  async idle(time: number, limit: number): Promise<Conversation[]> {
    const found = await this.#connection.script<Summary[]>('idleConversations', time, limit)
    return found.map(toConversation)
  }

  subscribe(user: string, listener: ConversationListener): () => void {
    return this.#listeners.add(user, listener)
  }

  async #replace(key: ConversationKey, turn: ClosedTurn, how: 'close' | 'blank'): Promise<void> {
    const values = [turn.n, turn.id, turn.created_at, turn.ending.ended_at, bodyJsonOf(turn)]
    await this.#connection.script('replaceTurn', conversationNameOf(key), how, ...values)
  }
}
