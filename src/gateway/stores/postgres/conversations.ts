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
import { BRANCH_BYTES, pageOfConversations } from '../conversations.js'
import { bodyJsonOf, linkJsonOf, parseLink, parseTurn } from '../shared/turns.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import type { News } from './news.js'
import { digestOf, keyOf, toMoment } from './rows.js'
import { removeErased } from './runs.js'

export const SUMMARY_COLUMNS = 'owner, conversation_id, created_at, updated_at, title, turns'
export type Summary = Omit<Conversation, 'user'> & { owner: string }

export const toConversation = ({ owner, title, ...rest }: Summary): Conversation => ({
  user: JSON.parse(owner) as string,
  ...rest,
  title: JSON.parse(title) as string,
})

/** The columns of `turns`, but for its conversation's number. */
export function turnColumns(turn: StoredTurn) {
  const { id, created_at, n, follows, ending } = turn
  return {
    ...{ n, follows, open: !ending, run_id: keyOf(id), run_created_at: created_at },
    link: linkJsonOf(turn),
    body: bodyJsonOf(turn),
  }
}

/** How a routine is told which conversation is meant. */
const named = ({ user, conversation_id }: ConversationKey) => ({
  user_id: keyOf(user),
  conversation_id: keyOf(conversation_id),
  listeners: digestOf(user),
})

/** What the routine that creates a run needs to add its turn. */
export const newTurnArguments = ({ conversation, turn }: NewTurn): object => ({
  ...named(conversation),
  created_at: conversation.created_at,
  updated_at: conversation.updated_at,
  owner: JSON.stringify(conversation.user),
  title: JSON.stringify(conversation.title),
  turn: turnColumns(turn),
})

/** Finds the conversation whose key is in the first two parameters. */
const NAMED = 'WHERE user_id = $1 AND conversation_id = $2'

export class PostgresConversations implements ConversationStore {
  readonly #connection: Connection
  readonly #commits: Commits
  readonly #news: News
  readonly #turns: string
  /** The number of that conversation. */
  readonly #number: string

  constructor(connection: Connection, commits: Commits, news: News) {
    this.#connection = connection
    this.#commits = commits
    this.#news = news
    this.#turns = `${connection.schema}.turns`
    this.#number = `(SELECT c FROM ${connection.schema}.conversations ${NAMED})`
  }

  async get({ user, conversation_id }: ConversationKey): Promise<Conversation | undefined> {
    return (await this.#select(NAMED, [keyOf(user), keyOf(conversation_id)]))[0]
  }

  list(
    user: string,
    page: { limit: number; cursor?: string },
  ): Promise<{ conversations: Conversation[]; next_cursor: string | null }> {
    return pageOfConversations(page, (before, limit) =>
      this.#select(
        `WHERE user_id = $1 AND (updated_at, conversation_id) < ($2, $3)
        ORDER BY updated_at DESC, conversation_id DESC LIMIT $4`,
        [keyOf(user), ...before, limit],
      ),
    )
  }

  async link(key: ConversationKey, runId: string): Promise<TurnLink | undefined> {
    const found = await this.#links(key, 'run_id = $3', keyOf(runId))
    return found.sort((a, b) => b.n - a.n)[0]
  }

  links(key: ConversationKey, after: number, limit: number): Promise<TurnLink[]> {
    return this.#links(key, 'n > $3::bigint ORDER BY n LIMIT $4', after, limit)
  }

  open(key: ConversationKey): Promise<TurnLink[]> {
    return this.#links(key, 'open ORDER BY n')
  }

  async branch(key: ConversationKey, n: number, limit: number): Promise<StoredTurn[]> {
    const rows = await this.#about<{ link: string; body: string }>(
      key,
      `WITH RECURSIVE branch AS (
        SELECT c, follows, link, body, 1 AS count, octet_length(body) AS bytes
        FROM ${this.#turns} WHERE c = ${this.#number} AND n = $3::bigint
        UNION ALL
        SELECT c, earlier.*, count + 1, bytes + octet_length(earlier.body) FROM branch, LATERAL (
          SELECT follows, link, body FROM ${this.#turns} WHERE c = branch.c AND n = branch.follows LIMIT 1) earlier
        WHERE count < $4::bigint AND bytes <= ${BRANCH_BYTES})
      SELECT link, body FROM branch ORDER BY count`,
      [n, toMoment(limit)],
    )
    return rows.map(({ link, body }) => parseTurn(link, body))
  }

  close(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    return this.#replace(key, turn, false)
  }

  blank(key: ConversationKey, turn: ClosedTurn): Promise<void> {
    return this.#replace(key, turn, true)
  }

  async erase(conversation: Conversation): Promise<boolean> {
    const { created_at, turns } = conversation
    const args = { ...named(conversation), created_at, turns }
    const commits = this.#commits
    const [erased] = await Promise.all([
      commits.change<boolean>('erase_conversation', args),
      removeErased(commits),
    ])
    return erased
  }

  idle(time: number, limit: number): Promise<Conversation[]> {
    return this.#select('WHERE open_turns = 0 AND ended_at < $1 ORDER BY ended_at LIMIT $2', [
      time,
      limit,
    ])
  }

  subscribe(user: string, listener: ConversationListener): () => void {
    return this.#news.conversations.add(digestOf(user), listener)
  }

  async #replace(key: ConversationKey, turn: ClosedTurn, blank: boolean): Promise<void> {
    const args = { ...named(key), ...turnColumns(turn), ended_at: turn.ending.ended_at, blank }
    await this.#commits.change('replace_turn', args)
  }

  async #select(clauses: string, values: unknown[]): Promise<Conversation[]> {
    const text = `SELECT ${SUMMARY_COLUMNS} FROM ${this.#connection.schema}.conversations ${clauses}`
    return (await this.#connection.query<Summary>(text, values)).map(toConversation)
  }

  async #links(key: ConversationKey, test: string, ...values: unknown[]): Promise<TurnLink[]> {
    const text = `SELECT link FROM ${this.#turns} WHERE c = ${this.#number} AND ${test}`
    return (await this.#about<{ link: string }>(key, text, values)).map(({ link }) =>
      parseLink(link),
    )
  }

  #about<Row>(
    { user, conversation_id }: ConversationKey,
    text: string,
    values: unknown[],
  ): Promise<Row[]> {
    return this.#connection.query(text, [keyOf(user), keyOf(conversation_id), ...values])
  }
}
