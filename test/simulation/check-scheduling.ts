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

/** A run gets a slot. At an agent with a limit, none that is ready may have the better claim. */
export function* checkOrder(
  run: LiveRun,
  live: Iterable<LiveRun>,
  now: number,
): Generator<Violation> {
  const { max_concurrent, share } = settingsOf(run)
  if (run.state.sent || !(max_concurrent || share)) return
  const urgency = ({ header }: Run) => PRIORITIES.indexOf(header.priority)
  for (const other of live) {
    const { agent_id, not_before = 0 } = other.state
    if (other.lease || other.signals.cancel || agent_id !== run.state.agent_id) continue
    if (not_before + TICK_MS > now || (urgency(other) - urgency(run) || other.n - run.n) >= 0)
      continue
    return yield { rule: 'out_of_turn', id: run.header.id, detail: `it passed ${other.header.id}` }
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
