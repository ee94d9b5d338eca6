/** Reading a conversation's turns, whose replies are in their runs' journals until they are closed. */
import { isEnding } from '../../../protocol/flow.js'
import type { Part, RunEvent, RunStatus } from '../../../protocol/messages.js'
import { addToParts, stopTools, withResultText } from '../../../protocol/parts.js'
import type {
  ClosedTurn,
  ConversationKey,
  ConversationStore,
  Reply,
  StoredTurn,
} from '../../stores/conversation-store.js'
import type { RunStore } from '../../stores/store.js'
import { findRun } from '../family.js'
import { hasEnded, isSameRun, type Run, type RunHeader, type RunKey } from '../run.js'
import { readJournal, usageOf } from '../views.js'

export interface TurnStores {
  runs: RunStore
  conversations: ConversationStore
}

export type TurnReply = Reply & { status: RunStatus; ended_at?: number }

const IN_REPLY = new Set(['delta', 'paperclip_tool', 'retrying', 'completed', 'failed'])

/** Only for a run that is a turn. */
export const conversationOf = ({ user, turn }: RunHeader): ConversationKey => ({
  user,
  conversation_id: turn!.conversation_id,
})

/** The first of these turns whose run has not ended. */
export async function firstLive(
  runs: RunStore,
  turns: readonly RunKey[],
): Promise<Run | undefined> {
  for (const turn of turns) {
    const run = await findRun(runs, turn)
    if (run && !hasEnded(run)) return run
  }
  return undefined
}

export async function hasTurnAhead(stores: TurnStores, header: RunHeader): Promise<boolean> {
  const open = await stores.conversations.open(conversationOf(header))
  const ahead = open.filter(({ n }) => n < header.turn!.n)
  return (await firstLive(stores.runs, ahead)) !== undefined
}

/** The turn with this number, if it is still that of this run. */
async function findTurn(
  { conversations }: TurnStores,
  key: ConversationKey,
  link: RunKey & { n: number },
): Promise<StoredTurn | undefined> {
  const [turn] = await conversations.branch(key, link.n, 1)
  return turn && isSameRun(turn, link) ? turn : undefined
}

/** What a reader of the turn has seen so far. */
export async function replyOf(
  stores: TurnStores,
  key: ConversationKey,
  turn: StoredTurn,
): Promise<TurnReply> {
  if (turn.ending) return turn.ending
  const run = await findRun(stores.runs, turn)
  const reply = run && (await readReply(stores.runs, run))
  // With no journal, the turn has been closed and its run swept just now, or it is being erased.
  return reply ?? (await findTurn(stores, key, turn))?.ending ?? erased(turn)
}

const erased = ({ created_at }: RunKey): ClosedTurn['ending'] => ({
  status: 'cancelled',
  ended_at: created_at,
  last_seq: 0,
  parts: [],
})

/** Gives nothing if the run is erased meanwhile. */
async function readReply(runs: RunStore, { header, state }: Run): Promise<TurnReply | undefined> {
  const { status, last_seq, ended_at } = state
  const reply: TurnReply = { status, last_seq, ended_at, parts: [], usage: usageOf(state) }
  let reached = 0
  for await (const page of readJournal(runs, header, 0, last_seq)) {
    for (const { event, json } of page)
      if (IN_REPLY.has(event)) addToReply(reply, JSON.parse(json) as RunEvent)
    reached = page.at(-1)?.seq ?? reached
  }
  if (isEnding(status)) reply.parts = stopTools(reply.parts) as Part[]
  return reached === last_seq ? reply : undefined
}

function addToReply(reply: Reply, next: RunEvent): void {
  if (next.event === 'retrying') reply.parts = []
  else if (next.event === 'failed') reply.failure = next.payload
  else if (next.event === 'completed')
    reply.parts = withResultText(reply.parts, next.payload.data) as Part[]
  else addToParts(reply.parts, next)
}

/** Copies the reply of a turn whose run has ended into the conversation, which outlasts the run. */
export async function closeTurn(
  stores: TurnStores,
  key: ConversationKey,
  link: RunKey & { n: number },
): Promise<void> {
  const turn = await findTurn(stores, key, link)
  if (!turn || turn.ending) return
  const ending = (await replyOf(stores, key, turn)) as ClosedTurn['ending']
  await stores.conversations.close(key, { ...turn, ending })
}

/** Empties the turn of a run that has ended and is about to be deleted. It keeps its place. */
export async function blankTurn(stores: TurnStores, { header, state }: Run): Promise<void> {
  const key = conversationOf(header)
  const turn = await findTurn(stores, key, { ...header, n: header.turn!.n })
  const ending = { ...erased(header), status: state.status, ended_at: state.ended_at }
  if (turn) await stores.conversations.blank(key, { ...turn, messages: [], ending } as ClosedTurn)
}
