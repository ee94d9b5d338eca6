/** Writes conversations into a store of any kind, through the store's own code. */
import { randomUUID } from 'node:crypto'
import { createLog } from '../src/gateway/log.js'
import { toEntry } from '../src/gateway/runs/machine/entries.js'
import type { RunHeader, RunState } from '../src/gateway/runs/run.js'
import type { Conversation, StoredTurn } from '../src/gateway/stores/conversation-store.js'
import { openStore, storeConfig } from '../src/gateway/stores/index.js'
import type { Store } from '../src/gateway/stores/store.js'

const DAY_MS = 24 * 60 * 60 * 1000
const AT_ONCE = 500

export const turnText = (n: number): string => `turn ${n}`.padEnd(200, '.')

export async function withStore<Result>(
  settings: object,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(storeConfig.parse(settings), '/', createLog('error'))
  return work(store).finally(() => store.close())
}

/** One conversation of `turns` turns, each with a reply that repeats it. */
export async function fillTurns(store: Store, user: string, id: string, turns: number) {
  const conversation = newConversation(user, id)
  for (let n = 1, branch_id: string | undefined; n <= turns; n++) {
    const turn = await addTurn(store, { ...conversation, turns: n }, branch_id)
    branch_id = turn.branch_id
    const parts = [{ type: 'text' as const, text: turnText(n) }]
    const ending = { status: 'completed' as const, ended_at: Date.now(), last_seq: 1, parts }
    await store.conversations.close(conversation, { ...turn, ending })
  }
}

/** `count` conversations of one turn. */
export async function fillConversations(store: Store, user: string, count: number) {
  for (let done = 0; done < count; done += AT_ONCE) {
    const ids = Array.from({ length: Math.min(AT_ONCE, count - done) }, (_, at) => `c${done + at}`)
    await Promise.all(ids.map((id) => addTurn(store, newConversation(user, id))))
  }
}

function newConversation(user: string, conversation_id: string): Conversation {
  const now = Date.now()
  return { user, conversation_id, created_at: now, updated_at: now, title: 'turn 1', turns: 1 }
}

/** Its run is parked for a day, which takes one write and no lease. */
async function addTurn(store: Store, conversation: Conversation, branch_id?: string) {
  const { user, turns: n } = conversation
  const [id, created_at, agent_id] = [`pc-${randomUUID()}`, Date.now(), 'bench']
  const header: RunHeader = {
    ...{ id, user, agent_id, created_at },
    ...{ scopes: [], action: 'chat', priority: 'normal', timeout_ms: DAY_MS },
  }
  const state: RunState = {
    ...{ status: 'queued', last_seq: 0, journal_bytes: 0, attempt: 1, fallbacks_used: 0 },
    ...{ agent_id, due_at: created_at + DAY_MS, past: [] },
  }
  const turn: StoredTurn = {
    ...{ id, created_at, n, follows: n - 1, depth: n, branch_id: branch_id ?? id },
    messages: [{ role: 'user', content: turnText(n) }],
  }
  const created = await store.queue.create({
    header,
    state,
    request: { input: {}, context: {}, injected: {} },
    parked: true,
    deferred: () => ({
      entry: toEntry(id, state, 'queued', {}, created_at),
      state: { ...state, last_seq: 1, parked: { look_at: state.due_at, turn: true } },
    }),
    turn: { conversation, turn },
    maxLiveRuns: Number.MAX_SAFE_INTEGER,
    fresh: true,
  })
  if (created !== 'deferred') throw new Error(`The store did not take a turn: ${created}`)
  return turn
}
