/** The SQL of conversations. Each method is synchronous; the caller supplies any transaction. */
import type {
  ClosedTurn,
  Conversation,
  ConversationKey,
  NewTurn,
  StoredTurn,
  TurnLink,
} from '../conversation-store.js'
import { BRANCH_BYTES, withBody, type ConversationPlace } from '../conversations.js'
import type { Statements, Value } from './statements.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_TURNS = 200

type RawConversation = [string, string, number, number, string, number]
type RawLink = [string, number, number, number, number, string]

const CONVERSATION = 'SELECT user, id, created_at, updated_at, title, turns FROM conversations'
const LINK = 'SELECT id, created_at, n, follows, depth, branch_id'
const NAMED = 'user = ? AND id = ?'
const OF_NAMED = `c = (SELECT c FROM conversations WHERE ${NAMED})`

const named = ({ user, conversation_id }: ConversationKey): Value[] => [
  JSON.stringify(user),
  conversation_id,
]

function toConversation(row: RawConversation): Conversation {
  const [user, conversation_id, created_at, updated_at, title, turns] = row
  return {
    user: JSON.parse(user) as string,
    conversation_id,
    created_at,
    updated_at,
    title: JSON.parse(title) as string,
    turns,
  }
}

function toLink([id, created_at, n, follows, depth, branch_id]: RawLink): TurnLink {
  return { id, created_at, n, follows, depth, branch_id }
}

/** A later turn leaves the title alone, which may have been erased since it was read. */
export function addTurn(sql: Statements, { conversation, turn }: NewTurn, body: string): void {
  const { created_at, updated_at, title } = conversation
  sql.run(
    `INSERT INTO conversations VALUES (NULL, ?, ?, ?, ?, 1, 1, 0, ?) ON CONFLICT (user, id)
      DO UPDATE SET updated_at = excluded.updated_at, turns = turns + 1, open = open + 1`,
    [...named(conversation), created_at, updated_at, JSON.stringify(title)],
  )
  const link = [turn.n, turn.id, turn.created_at, turn.follows, turn.depth, turn.branch_id]
  sql.runAndForget(
    `INSERT OR FAIL INTO turns SELECT c, ?, ?, ?, ?, ?, ?, 1, ? FROM conversations WHERE ${NAMED}`,
    [...link, body, ...named(conversation)],
  )
}

export class ConversationTables {
  readonly #sql: Statements
  readonly #returnToSweep: (id: string, created_at: number) => void

  constructor(sql: Statements, returnToSweep: (id: string, created_at: number) => void) {
    this.#sql = sql
    this.#returnToSweep = returnToSweep
  }

  get(key: ConversationKey): Conversation | undefined {
    const row = this.#sql.first<RawConversation>(`${CONVERSATION} WHERE ${NAMED}`, named(key))
    return row && toConversation(row)
  }

  /** Whether the stored conversation is the one that this turn was placed in. */
  admits({ conversation }: NewTurn): boolean {
    const stored = this.get(conversation)
    if (!stored) return conversation.turns === 1
    return stored.created_at === conversation.created_at && stored.turns === conversation.turns - 1
  }

  list(user: string, before: ConversationPlace, limit: number): Conversation[] {
    return this.#conversations(
      `conversations_by_time WHERE user = ? AND (updated_at, id) < (?, ?)
        ORDER BY updated_at DESC, id DESC LIMIT ?`,
      [JSON.stringify(user), ...before, limit],
    )
  }

  idle(time: number, limit: number): Conversation[] {
    const clauses = 'conversations_by_end WHERE open = 0 AND ended_at < ? LIMIT ?'
    return this.#conversations(clauses, [time, limit])
  }

  link(key: ConversationKey, id: string): TurnLink | undefined {
    const sql = `${LINK} FROM turns INDEXED BY turns_by_id WHERE ${OF_NAMED} AND id = ?`
    const row = this.#sql.first<RawLink>(sql, [...named(key), id])
    return row && toLink(row)
  }

  links(key: ConversationKey, after: number, limit: number): TurnLink[] {
    const sql = `${LINK} FROM turns INDEXED BY turns_by_number WHERE ${OF_NAMED} AND n > ? ORDER BY n LIMIT ?`
    return this.#sql.all<RawLink>(sql, [...named(key), after, limit]).map(toLink)
  }

  open(key: ConversationKey): TurnLink[] {
    const sql = `${LINK} FROM turns INDEXED BY open_turns WHERE ${OF_NAMED} AND open ORDER BY n`
    return this.#sql.all<RawLink>(sql, named(key)).map(toLink)
  }

  branch(key: ConversationKey, n: number, limit: number): StoredTurn[] {
    const turns: StoredTurn[] = []
    const c = this.#numberOf(key)
    for (let bytes = 0; c && n > 0 && turns.length < limit && bytes <= BRANCH_BYTES;) {
      const row = this.#sql.first<[...RawLink, number, string]>(
        `${LINK}, octet_length(body), body FROM turns WHERE c = ? AND n = ?`,
        [c, n],
      )
      if (!row) break
      const link = toLink(row.slice(0, 6) as RawLink)
      turns.push(withBody(link, row[7]))
      bytes += row[6]
      n = link.follows
    }
    return turns
  }

  /** Gives false if there is no such turn, or if it is closed and `how` is not `blank`. */
  replace(key: ConversationKey, turn: ClosedTurn, body: string, how: 'close' | 'blank'): boolean {
    const sql = this.#sql
    const found = sql.first<[rowid: number, c: number, open: number]>(
      `SELECT rowid, c, open FROM turns WHERE ${OF_NAMED} AND n = ? AND id = ? AND created_at = ?`,
      [...named(key), turn.n, turn.id, turn.created_at],
    )
    if (!found) return false
    const [rowid, c, open] = found
    if (how === 'close' && !open) return false
    sql.runAndForget('UPDATE OR FAIL turns SET open = 0, body = ? WHERE rowid = ?', [body, rowid])
    const closed =
      'UPDATE conversations SET open = open - ?, ended_at = max(ended_at, ?) WHERE c = ?'
    sql.run(closed, [open, turn.ending.ended_at, c])
    if (how === 'blank' && turn.n === 1)
      sql.run(`UPDATE conversations SET title = '""' WHERE c = ?`, [c])
    if (open) this.#returnToSweep(turn.id, turn.created_at)
    return true
  }

  /** The conversation is gone at once. `purge` removes its turns. */
  erase(conversation: Conversation): 'erased' | 'absent' | 'moved' {
    const stored = this.get(conversation)
    if (!stored) return 'absent'
    if (stored.created_at !== conversation.created_at || stored.turns !== conversation.turns)
      return 'moved'
    const c = this.#numberOf(conversation)!
    this.#sql.run('DELETE FROM conversations WHERE c = ?', [c])
    this.#sql.run('INSERT INTO erased_conversations VALUES (?)', [c])
    return 'erased'
  }

  /** Removes a bounded amount of what erased conversations left. Returns false once nothing is left. */
  purge(): boolean {
    const sql = this.#sql
    const [c] = sql.first<[number]>('SELECT c FROM erased_conversations LIMIT 1') ?? []
    if (c === undefined) return false
    const turns = sql.all<[number, string, number, number, number]>(
      'SELECT rowid, id, created_at, open, octet_length(body) FROM turns WHERE c = ? ORDER BY n LIMIT ?',
      [c, PURGE_TURNS],
    )
    let room = PURGE_BYTES
    for (const [rowid, id, created_at, open, bytes] of turns) {
      sql.run('DELETE FROM turns WHERE rowid = ?', [rowid])
      if (open) this.#returnToSweep(id, created_at)
      if ((room -= bytes) <= 0) return true
    }
    if (turns.length < PURGE_TURNS) sql.run('DELETE FROM erased_conversations WHERE c = ?', [c])
    return true
  }

  /** Leaves out the runs of open turns. */
  withoutOpenTurns(runNumbers: number[]): number[] {
    if (runNumbers.length === 0) return runNumbers
    const open = this.#sql.all<[number]>(
      `SELECT runs.n FROM json_each(?) AS given CROSS JOIN runs ON runs.n = given.value
        CROSS JOIN turns INDEXED BY turns_by_id ON turns.id = runs.id
        WHERE turns.created_at = runs.created_at AND open`,
      [JSON.stringify(runNumbers)],
    )
    const kept = new Set(open.flat())
    return runNumbers.filter((n) => !kept.has(n))
  }

  #numberOf(key: ConversationKey): number | undefined {
    const sql = `SELECT c FROM conversations WHERE ${NAMED}`
    return this.#sql.first<[number]>(sql, named(key))?.[0]
  }

  #conversations(clauses: string, values: Value[]): Conversation[] {
    const sql = `${CONVERSATION} INDEXED BY ${clauses}`
    return this.#sql.all<RawConversation>(sql, values).map(toConversation)
  }
}
