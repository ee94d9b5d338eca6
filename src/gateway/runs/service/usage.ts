/** Sums the usage of the runs that a caller may see. */
import { addUsage } from '../../../protocol/fold.js'
import type { UsageReport, UsageTotal } from '../../../protocol/messages.js'
import type { UsageRecord, UsageStore } from '../../stores/usage-store.js'
import type { Caller } from '../caller.js'
import type { Spent } from '../run.js'

const KEYS = {
  user: (record: UsageRecord) => record.user,
  tenant: (record: UsageRecord) => record.tenant,
  agent: (_: UsageRecord, spent: Spent) => spent.agent_id,
  model: (_: UsageRecord, spent: Spent) => spent.model,
}

export interface UsageQuery {
  by: keyof typeof KEYS
  /** By when a run was created, in milliseconds since 1970: from `since`, and before `until`. */
  since?: number
  until?: number
}

const tokensOf = ({ input_tokens, output_tokens }: UsageTotal): number =>
  input_tokens + output_tokens

/** The largest total first. Runs may be `visible_to` any of `sharedScopes`. */
export async function reportUsage(
  store: UsageStore,
  caller: Caller,
  { by, since = 0, until = Number.MAX_SAFE_INTEGER }: UsageQuery,
  sharedScopes: ReadonlySet<string>,
): Promise<UsageReport> {
  const totals = new Map<string | null, UsageTotal>()
  function add(record: UsageRecord): void {
    const counted = new Set<string | null>()
    for (const spent of record.spent) {
      const key = KEYS[by](record, spent) ?? null
      const before = totals.get(key)
      const runs = (before?.runs ?? 0) + (counted.has(key) ? 0 : 1)
      totals.set(key, { key, runs, ...addUsage(before, spent) })
      counted.add(key)
    }
  }
  for (const audience of audiencesOf(caller, sharedScopes)) {
    for await (const page of store.records({ ...audience, since, until })) {
      // The caller's own shared runs have been counted as their own.
      for (const record of page)
        if (!audience.visible_to || record.user !== caller.user) add(record)
    }
  }
  return { usage: [...totals.values()].sort((a, b) => tokensOf(b) - tokensOf(a)) }
}

function audiencesOf(
  { user, scopes, admin, parent }: Caller,
  sharedScopes: ReadonlySet<string>,
): { user?: string; visible_to?: string }[] {
  if (parent) return []
  if (admin) return [{}]
  const shared = [...sharedScopes].filter((scope) => scopes.includes(scope))
  return [{ user }, ...shared.map((visible_to) => ({ visible_to }))]
}
