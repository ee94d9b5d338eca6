/** Turns, placed as the gateway would place them. */
import { expect } from 'vitest'
import type { Store } from '../../src/gateway/stores/store.js'
import type { UsageFilter } from '../../src/gateway/stores/usage-store.js'
import { DAY_MS, newRun, type open } from './rig.js'

export const KEY = { user: 'ada', conversation_id: 'c1' }

/** What `submit` takes for turn `n`. `fields` go in the conversation, but for `follows` and `text`. */
export function newTurn(n: number, { follows = n - 1, text = `turn ${n}`, ...fields }: any = {}) {
  const conversation = { ...KEY, created_at: 1, updated_at: n, title: text, turns: n, ...fields }
  const run = newRun({ user: conversation.user })
  const { id, created_at } = run.header
  const link = { id, created_at, n, follows, depth: follows + 1, branch_id: id }
  const turn = { ...link, messages: [{ role: 'user', content: text }] }
  return { ...run, link, turn: { conversation, turn } }
}

/** The same run, to be created parked. */
export function parked(run: any, look_at = Date.now() + DAY_MS) {
  const { entry, state } = run.deferred()
  const deferred = () => ({ entry, state: { ...state, parked: { look_at, turn: true } } })
  return { ...run, parked: true, deferred }
}

/** Stores a turn whose run is parked, and so costs no lease. */
export async function addTurn(
  { scheduler }: Pick<Awaited<ReturnType<typeof open>>, 'scheduler'>,
  ...turn: Parameters<typeof newTurn>
) {
  const run = parked(newTurn(...turn))
  expect(await scheduler.submit(run)).toBe('deferred')
  return run
}

export const closed = ({ turn }: any, text = 'reply', ended_at = 2) => ({
  ...turn.turn,
  ending: { status: 'completed', ended_at, last_seq: 3, parts: [{ type: 'text', text }] },
})

export const blanked = (run: any) => ({ ...closed(run, ''), messages: [] })

export const spending = (input_tokens: number, model?: string) => [
  { agent_id: 'a', ...(model && { model }), input_tokens, output_tokens: 1 },
]

export async function usageIn({ usage }: Store, filter: Partial<UsageFilter> = {}) {
  const records = []
  for await (const page of usage.records({ since: 0, until: Number.MAX_SAFE_INTEGER, ...filter }))
    records.push(...page)
  return records
}
