/** What the gateway needs of a store for conversations. These shapes are part of the store's format. */
import type { Ending } from '../../protocol/flow.js'
import type { Failure, Part, Usage, UserMessage } from '../../protocol/messages.js'
import type { RunKey, TurnPlace } from '../runs/run.js'

/** Each user has their own ids. */
export interface ConversationKey {
  user: string
  conversation_id: string
}

export interface Conversation extends ConversationKey {
  created_at: number
  /** When its newest turn was stored. */
  updated_at: number
  title: string
  /** How many turns it has, on all branches. */
  turns: number
}

/** The small part of a turn: its run, which may have been swept, and its place. */
export type TurnLink = RunKey & TurnPlace

/** A turn is open until it has an `ending`. Until then, its reply is in its run's journal. */
export interface StoredTurn extends TurnLink {
  messages: UserMessage[]
  ending?: Reply & { status: Ending; ended_at: number }
}

export interface Reply {
  last_seq: number
  parts: Part[]
  usage?: Usage
  failure?: Failure
}

export type ClosedTurn = Required<StoredTurn>

export interface NewTurn {
  /**
   * The conversation with this turn in it. The stored one must have the same `created_at` and one
   * turn less, or for the first turn must not exist.
   */
  conversation: Conversation
  turn: StoredTurn
}

export interface ConversationListener {
  /** A turn has been added to this conversation or erased from it, or it has been erased. */
  changed(conversationId: string): void
  /** Changes may have been missed. */
  trouble(): void
}

/** A turn is added by `Queue.create`, together with its run. No method is slower for a longer conversation. */
export interface ConversationStore {
  get(key: ConversationKey): Promise<Conversation | undefined>
  /** A user's conversations, by `updated_at`, the latest first. Uses an index. */
  list(
    user: string,
    page: { limit: number; cursor?: string },
  ): Promise<{ conversations: Conversation[]; next_cursor: string | null }>
  /** The turn whose run has this id. */
  link(key: ConversationKey, runId: string): Promise<TurnLink | undefined>
  /** The next turns after the number `after`, in order: at most `limit`, and none only if there are none. */
  links(key: ConversationKey, after: number, limit: number): Promise<TurnLink[]>
  /** The turns that are open, in order. */
  open(key: ConversationKey): Promise<TurnLink[]>
  /**
   * The turn `n`, the one that it follows, and so on back. At most `limit`, and the page ends with
   * the turn that takes it past 1 MiB. Empty only if there is no such turn.
   */
  branch(key: ConversationKey, n: number, limit: number): Promise<StoredTurn[]>
  /** Gives an ending to the turn with this number and run, if it is open. */
  close(key: ConversationKey, turn: ClosedTurn): Promise<void>
  /**
   * Replaces the turn with this number and run, open or not, and leaves no trace of what it held.
   * For the first turn that includes the title, which becomes empty.
   */
  blank(key: ConversationKey, turn: ClosedTurn): Promise<void>
  /**
   * Erases it with its turns, but not their runs, and leaves no trace. Gives false, and erases
   * nothing, if the stored one has another `created_at` or count of turns. True if there is none.
   */
  erase(conversation: Conversation): Promise<boolean>
  /** Some of those with no open turn whose turns all ended before `time`. Uses an index. */
  idle(time: number, limit: number): Promise<Conversation[]>
  /** Hears of changes to a user's conversations, by any gateway, once they are durable. */
  subscribe(user: string, listener: ConversationListener): () => void
}
