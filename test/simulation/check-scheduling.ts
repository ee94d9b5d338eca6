/** The rules that are judged as a run gets a slot, or as its attempt is stored or sent. */
import type { Run, RunState } from '../../src/gateway/runs/run.js'
import { TICK_MS } from '../../src/gateway/scheduler/scheduler.js'
import type { Violation } from '../chaos/check.js'
import { AGENTS, PRIORITIES } from './plan.js'
import type { LiveRun } from './queue.js'

const settingsOf = ({ state }: Run) => AGENTS.get(state.agent_id)!.settings

/** An attempt has just been stored. That of a run which has been cancelled needs no slot. */
export function* checkLimits(run: Run, live: Iterable<Run>): Generator<Violation> {
  const { id } = run.header
  const { max_concurrent = Infinity, share } = settingsOf(run)
  if (max_concurrent === Infinity && !share) return
  let [attempts, taken] = [0, 0]
  for (const other of live) {
    if (!other.state.sent || other.signals.cancel) continue
    if (other.state.agent_id === run.state.agent_id) attempts++
    taken += settingsOf(other).share?.need ?? 0
  }
  if (attempts > max_concurrent) {
    yield { rule: 'over_limit', id, detail: `its agent has ${attempts} attempts at once` }
  }
  if (share && taken > share.size) {
    yield { rule: 'over_limit', id, detail: `${taken} of a pool of ${share.size} are taken` }
  }
}

const isSameParty = ({ header: a }: Run, { header: b }: Run) =>
  a.tenant === b.tenant && (a.tenant !== undefined || a.user === b.user)

/**
 * A run gets a slot. At an agent with a limit, its party must be under the cap, and no run that is
 * ready and under the cap may have the better claim.
 */
export function* checkOrder(run: LiveRun, live: LiveRun[], now: number): Generator<Violation> {
  const { id } = run.header
  const { max_concurrent, max_concurrent_per_user, share } = settingsOf(run)
  if (run.state.sent || !(max_concurrent || max_concurrent_per_user || share)) return
  const rivals = live.filter((one) => one !== run && one.state.agent_id === run.state.agent_id)
  const holders = rivals.filter(({ lease }) => lease?.slot)
  const running = (of: Run) => holders.filter((one) => isSameParty(one, of)).length
  const isCapped = (one: Run) =>
    !one.header.parent && running(one) >= (max_concurrent_per_user ?? Infinity)
  if (isCapped(run)) yield { rule: 'over_share', id, detail: `its party has ${running(run)} slots` }

  const urgency = ({ header }: Run) => PRIORITIES.indexOf(header.priority)
  for (const other of rivals) {
    if (other.lease || other.signals.cancel || isCapped(other)) continue
    if ((other.state.not_before ?? 0) + TICK_MS > now) continue
    if ((urgency(other) - urgency(run) || running(other) - running(run) || other.n - run.n) >= 0)
      continue
    return yield { rule: 'out_of_turn', id, detail: `it passed ${other.header.id}` }
  }
}

/** A holder whose state is `sending` sends its attempt for the first time. */
export function* checkSending(
  id: string,
  sending: RunState,
  stored: Run | undefined,
  now: number,
): Generator<Violation> {
  const { attempt, not_before = 0 } = sending
  const { sent, past = [] } = stored?.state ?? {}
  if (past.length + (sent ? 1 : 0) < attempt) {
    yield { rule: 'sent_unstored', id, detail: `attempt ${attempt} was sent before it was stored` }
  }
  if (now < not_before) {
    yield {
      rule: 'early_retry',
      id,
      detail: `attempt ${attempt} came ${not_before - now} ms early`,
    }
  }
}
