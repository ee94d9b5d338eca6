/** The SQL of conversations. Each method is synchronous; the caller supplies any transaction. */
import type { UserMessage } from '../../../protocol/messages.js'
import type {
  ClosedTurn,
  Conversation,
  ConversationKey,
  NewTurn,
  StoredTurn,
  TurnLink,
} from '../conversation-store.js'
import { BRANCH_BYTES, type ConversationPlace } from '../conversations.js'
import type { ConversationRecord, TurnRecord } from '../copy/records.js'
import type { Statements, Value } from './statements.js'

const PURGE_BYTES = 2 * 1024 * 1024
const PURGE_TURNS = 200

type RawConversation = [string, string, number, number, string, number]
type RawLink = [string, number, number, number, number, string]

/** A turn's conversation, and the keys of its texts. */
interface TurnRow {
  c: number
  messages: number
  ending: number | null
}

const CONVERSATION = 'SELECT user, id, created_at, updated_at, title, turns FROM conversations'
const LINK = 'SELECT id, created_at, n, follows, depth, branch_id'
const WITH_TEXTS = `turns CROSS JOIN turn_texts AS asked ON asked.key = messages
  LEFT JOIN turn_texts AS replied ON replied.key = ending`
const TEXT_BYTES = 'octet_length(asked.body) + ifnull(octet_length(replied.body), 0)'
const DELETE_TEXTS = 'DELETE FROM turn_texts WHERE key IN (?, ?)'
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

function toLink([id, created_at, n, follows, depth, branch_id]: [
  ...RawLink,
  ...unknown[],
]): TurnLink {
  return { id, created_at, n, follows, depth, branch_id }
}

/** Gives its key. */
function addText(sql: Statements, json: string): number {
  sql.runAndForget('INSERT OR FAIL INTO turn_texts SELECT NULL, ?1 WHERE ?1 IS NOT NULL', [json])
  return sql.number('SELECT last_insert_rowid()')
}

/** A later turn leaves the title alone, which may have been erased since it was read. */
export function addTurn(sql: Statements, { conversation, turn }: NewTurn, messages: string): void {
  const { created_at, updated_at, title } = conversation
  sql.run(
    `INSERT INTO conversations VALUES (NULL, ?, ?, ?, ?, 1, 1, 0, ?) ON CONFLICT (user, id)
      DO UPDATE SET updated_at = excluded.updated_at, turns = turns + 1, open = open + 1`,
    [...named(conversation), created_at, updated_at, JSON.stringify(title)],
  )
  insertTurn(sql, conversation, turn, addText(sql, messages), null)
}

export function copyConversation(sql: Statements, conversation: ConversationRecord): void {
  const { created_at, updated_at, turns, open, ended_at, title } = conversation
  const values = [created_at, updated_at, turns, open, ended_at, JSON.stringify(title)]
  sql.run('INSERT OR IGNORE INTO conversations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', [
    ...named(conversation),
    ...values,
  ])
}

export function copyTurn(sql: Statements, { turn, ...key }: TurnRecord): void {
  if (sql.first(`SELECT 1 FROM turns WHERE ${OF_NAMED} AND n = ?`, [...named(key), turn.n])) return
  const messages = addText(sql, JSON.stringify(turn.messages))
  insertTurn(
    sql,
    key,
    turn,
    messages,
    turn.ending ? addText(sql, JSON.stringify(turn.ending)) : null,
  )
}

/** `texts` are the keys of its messages and of its ending. */
function insertTurn(
  sql: Statements,
  key: ConversationKey,
  turn: TurnLink,
  ...texts: Value[]
): void {
  const link = [turn.n, turn.id, turn.created_at, turn.follows, turn.depth, turn.branch_id]
  sql.run(
    `INSERT OR FAIL INTO turns SELECT c, ?, ?, ?, ?, ?, ?, ?, ? FROM conversations WHERE ${NAMED}`,
    [...link, ...texts, ...named(key)],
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
    const sql = `${LINK} FROM turns INDEXED BY open_turns WHERE ${OF_NAMED} AND ending IS NULL ORDER BY n`
    return this.#sql.all<RawLink>(sql, named(key)).map(toLink)
  }

  branch(key: ConversationKey, n: number, limit: number): StoredTurn[] {
    const turns: StoredTurn[] = []
    const c = this.#numberOf(key)
    for (let bytes = 0; c && n > 0 && turns.length < limit && bytes <= BRANCH_BYTES;) {
      const row = this.#sql.first<[...RawLink, number, string, string | null]>(
        `${LINK}, ${TEXT_BYTES}, asked.body, replied.body FROM ${WITH_TEXTS} WHERE c = ? AND n = ?`,
        [c, n],
      )
      if (!row) break
      const [size, messages, ending] = [row[6], row[7], row[8]]
      const turn: StoredTurn = { ...toLink(row), messages: JSON.parse(messages) as UserMessage[] }
      if (ending) turn.ending = JSON.parse(ending) as ClosedTurn['ending']
      turns.push(turn)
      bytes += size
      n = turn.follows
    }
    return turns
  }

  /** `ending` is the turn's, as JSON. */
  close(key: ConversationKey, turn: ClosedTurn, ending: string): void {
    const stored = this.#find(key, turn)
    if (stored?.ending === null) this.#end(stored, turn, stored.messages, ending)
  }

  /** Gives false if there is no such turn. */
  blank(key: ConversationKey, turn: ClosedTurn): boolean {
    const stored = this.#find(key, turn)
    if (!stored) return false
    this.#sql.run(DELETE_TEXTS, [stored.messages, stored.ending])
    const messages = addText(this.#sql, JSON.stringify(turn.messages))
    this.#end(stored, turn, messages, JSON.stringify(turn.ending))
    if (turn.n === 1) this.#sql.run(`UPDATE conversations SET title = '""' WHERE c = ?`, [stored.c])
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
    const turns = sql.all<[number, string, number, number, number | null, number]>(
      `SELECT n, id, created_at, messages, ending, ${TEXT_BYTES} FROM ${WITH_TEXTS}
        WHERE c = ? ORDER BY n LIMIT ?`,
      [c, PURGE_TURNS],
    )
    let room = PURGE_BYTES
    for (const [n, id, created_at, messages, ending, bytes] of turns) {
      sql.run('DELETE FROM turns WHERE c = ? AND n = ?', [c, n])
      sql.run(DELETE_TEXTS, [messages, ending])
      if (ending === null) this.#returnToSweep(id, created_at)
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
        WHERE turns.created_at = runs.created_at AND ending IS NULL`,
      [JSON.stringify(runNumbers)],
    )
    const kept = new Set(open.flat())
    return runNumbers.filter((n) => !kept.has(n))
  }

  #find(key: ConversationKey, { n, id, created_at }: TurnLink): TurnRow | undefined {
    const row = this.#sql.first<[number, number, number | null]>(
      `SELECT c, messages, ending FROM turns WHERE ${OF_NAMED} AND n = ? AND id = ? AND created_at = ?`,
      [...named(key), n, id, created_at],
    )
    return row && { c: row[0], messages: row[1], ending: row[2] }
  }

  #end(stored: TurnRow, turn: ClosedTurn, messages: number, ending: string): void {
    const sql = this.#sql
    const wasOpen = stored.ending === null
    const values = [messages, addText(sql, ending), stored.c, turn.n]
    sql.run('UPDATE turns SET messages = ?, ending = ? WHERE c = ? AND n = ?', values)
    sql.run('UPDATE conversations SET open = open - ?, ended_at = max(ended_at, ?) WHERE c = ?', [
      Number(wasOpen),
      turn.ending.ended_at,
      stored.c,
    ])
    if (wasOpen) this.#returnToSweep(turn.id, turn.created_at)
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
