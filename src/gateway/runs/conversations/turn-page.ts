/** One page of one branch of a conversation, as a caller reads it. */
import { refusal } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { Turn, TurnPage } from '../../../protocol/messages.js'
import { sizeOf } from '../../budget/size.js'
import type { Conversation, StoredTurn, TurnLink } from '../../stores/conversation-store.js'
import { badCursor } from '../bad-cursor.js'
import { replyOf, type TurnStores } from './turns.js'

export interface TurnQuery {
  limit: number
  /** The number of the page's last turn. */
  cursor?: string
  /** The id of a turn that the branch passes. */
  through?: string
}

const LINKS = 1_000

/** The page ends early with the turn that takes it past `maxBytes`. */
export async function readTurnPage(
  stores: TurnStores,
  conversation: Conversation,
  query: TurnQuery,
  maxBytes: number,
): Promise<TurnPage> {
  // The newest first.
  const shown: { follows: number; turn: Turn }[] = []
  let n = await lastTurnOf(stores, conversation, query)
  for (let room = maxBytes; n > 0 && room > 0 && shown.length < query.limit;) {
    const page = await stores.conversations.branch(conversation, n, query.limit - shown.length)
    n = 0
    for (const stored of page) {
      const turn = await toTurn(stores, conversation, stored)
      shown.push({ follows: (n = stored.follows), turn })
      if ((room -= sizeOf(turn)) <= 0) break
    }
  }

  // Turns that follow the same one all come after it.
  const alternatives = new Map(shown.map(({ follows, turn }) => [follows, turn.alternatives]))
  for await (const { id, follows } of linksAfter(stores, conversation, n))
    alternatives.get(follows)?.push(id)
  return {
    conversation_id: conversation.conversation_id,
    turns: shown.map(({ turn }) => turn).reverse(),
    next_cursor: n > 0 ? String(n) : null,
  }
}

async function toTurn(stores: TurnStores, key: Conversation, stored: StoredTurn): Promise<Turn> {
  const { status, last_seq, parts, usage, failure } = await replyOf(stores, key, stored)
  const { id: paperclip_id, messages } = stored
  return { paperclip_id, status, last_seq, messages, parts, alternatives: [], usage, failure }
}

/** The branch through a turn goes on to the newest turn that descends from it. */
async function lastTurnOf(
  stores: TurnStores,
  conversation: Conversation,
  { cursor, through }: TurnQuery,
): Promise<number> {
  if (cursor !== undefined) {
    if (/^[1-9]\d*$/.test(cursor) && Number(cursor) <= conversation.turns) return Number(cursor)
    throw badCursor()
  }
  if (through === undefined) return conversation.turns
  const passed = await stores.conversations.link(conversation, through)
  if (!passed) {
    const message = `through names ${clip(through)}, which is no turn of this conversation. Name one of its turns.`
    throw refusal('unknown_run', message)
  }
  const descendants = new Set([passed.n])
  let newest = passed.n
  for await (const { n, follows } of linksAfter(stores, conversation, passed.n))
    if (descendants.has(follows)) descendants.add((newest = n))
  return newest
}

async function* linksAfter(
  { conversations }: TurnStores,
  conversation: Conversation,
  after: number,
): AsyncIterable<TurnLink> {
  while (after < conversation.turns) {
    const limit = Math.min(conversation.turns - after, LINKS)
    const page = await conversations.links(conversation, after, limit)
    yield* page
    after = page.at(-1)?.n ?? Infinity
  }
}
