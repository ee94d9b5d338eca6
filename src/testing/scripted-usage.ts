import type { UsageQuery } from '../client/transport.js'
import { addUsage } from '../protocol/fold.js'
import type { Usage, UsageReport } from '../protocol/messages.js'
import type { Journal } from './scripted-journal.js'

export function isWithin(created_at: string, { since, until }: UsageQuery): boolean {
  const created = new Date(created_at)
  return !(since && created < new Date(since)) && !(until && created >= new Date(until))
}

/** The totals of scripted runs, whose user is `local` and has no tenant. */
export function usageOf(journals: Journal[], { by = 'user', ...period }: UsageQuery): UsageReport {
  const totals = new Map<string | null, { runs: Set<Journal>; sum: Usage }>()
  for (const journal of journals) {
    const { agent_id, created_at } = journal.snapshot()
    if (!isWithin(created_at, period)) continue
    for (const { event, payload } of journal.events) {
      if (event !== 'paperclip_usage') continue
      const key = { user: 'local', tenant: null, agent: agent_id, model: payload.model ?? null }[by]
      const { runs = new Set<Journal>(), sum } = totals.get(key) ?? {}
      totals.set(key, { runs: runs.add(journal), sum: addUsage(sum, payload) })
    }
  }
  const size = ({ input_tokens, output_tokens }: Usage) => input_tokens + output_tokens
  const usage = [...totals].map(([key, { runs, sum }]) => ({ key, runs: runs.size, ...sum }))
  return { usage: usage.sort((a, b) => size(b) - size(a)) }
}
