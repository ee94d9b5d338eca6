/**
 * The rules of a run's life, as a pure function. One gateway at a time holds a lease on a run, and
 * feeds this machine all that happens during the lease. A lease has at most one attempt:
 *
 *   checking ─▶ preparing ─▶ disconnected ⇄ connected ─▶ choosing_next ─▶ done
 *
 * Any stage may go straight to `done`, where the run has ended, gone back in the queue or been parked.
 *
 *   this file          taking a lease, a takeover, a cancel, and letting go
 *   attempt.ts         what the agent sends, and reattaching when its connection breaks
 *   ending.ts          what follows an attempt: the run's ending, a retry or a fallback
 *   deadline.ts        time limits, which pauses.ts moves
 *   questions.ts       a question to a person, whose answer signals.ts picks up
 *   steps.ts           a durable run's steps
 *   parking.ts         a durable run's waits, which end an attempt and begin another `checking`
 *   durable-retry.ts   what a durable run keeps when an attempt fails
 *   beginning.ts       a new run's wait for its `start_at`, and for the turns before it
 *   usage.ts           the tokens that attempts report
 */
import { outgoing } from '../outgoing.js'
import type { Entry, Run, RunHeader, RunState, Signals } from '../run.js'
import {
  adoptTerms,
  askToPark,
  connect,
  lost,
  onClosed,
  onMessage,
  reattach,
  storeReattachment,
} from './attempt.js'
import { waitingToBegin, waitOrBegin } from './beginning.js'
import { Builder } from './builder.js'
import { expireQuestion, mayHavePaused, watchDeadline } from './deadline.js'
import { restateAndRetry } from './durable-retry.js'
import { chooseFallback, endAttempt, reconsiderRetry } from './ending.js'
import { toEntry } from './entries.js'
import { failed } from './outcome.js'
import { wakeOrStay } from './parking.js'
import { recordAnswer, showChildQuestion, watchQuestion } from './questions.js'
import { attendToSignals, beginCheck, nudgeParent } from './signals.js'
import { emptyLog, hasBegun } from './step-log.js'
import { inheritSteps } from './steps.js'
import type { Input, State, Timer, Transition, World } from './types.js'

/** The stored state of a new run. */
export const newRun = ({ agent_id, created_at, timeout_ms }: RunHeader): RunState => ({
  status: 'queued',
  last_seq: 0,
  journal_bytes: 0,
  attempt: 1,
  agent_id,
  fallbacks_used: 0,
  due_at: created_at + timeout_ms,
})

/** A new run that has to wait, for a slot or else parked, begins with `queued`. */
export function newWaitingRun(
  header: RunHeader,
  parked = false,
): { entry: Entry; state: RunState } {
  const state = { ...newRun(header), ...(parked && waitingToBegin(header)) }
  const payload = header.start_at ? { wake_at: new Date(header.start_at).toISOString() } : {}
  const entry = toEntry(header.id, state, 'queued', payload, header.created_at)
  return { entry, state: { ...state, last_seq: 1, journal_bytes: Buffer.byteLength(entry.json) } }
}

/** The state at the start of a lease. Its first input is `leased`. */
export const initialState = ({ header, state: run }: Run, slot: boolean): State => ({
  header,
  run,
  slot,
  stage: 'checking',
  // An attempt is stored before it is sent, so one that is stored may have started.
  working: run.sent !== undefined,
  terms: {},
  deferred: false,
  asked: [],
  signals: {},
  answer_read: 0,
  child_asked_read: 0,
  reading_child: false,
  carried: undefined,
  draining: false,
  reattach_until: undefined,
  reattach_delay_ms: 0,
  connected_at: 0,
  setback: undefined,
})

export function transition(state: State, input: Input, now: number, world: World): Transition {
  const next = new Builder(state, now, world)
  if (state.stage === 'done') return next
  if (input.type === 'lease_lost') onLeaseLost(next)
  else if (input.type === 'fault') onFault(next, input.error)
  else if (state.stage === 'choosing_next') applyAfterFailure(next, input)
  else apply(next, input)
  attendToSignals(next)
  if (state.header.parent && next.run !== state.run) nudgeParent(next, state.run)
  return next
}

/** The attempt is over, so only a cancel and what decides the next step still matter. */
function applyAfterFailure(next: Builder, input: Input): void {
  if (input.type === 'clock_read') reconsiderRetry(next, input.clock)
  else if (input.type === 'fallbacks_read') chooseFallback(next, input.willing, input.cached)
  else if (input.type === 'text_read') restateAndRetry(next, input)
  else if (input.type === 'signalled' && input.signals.cancel) onSignals(next, input.signals)
}

function apply(next: Builder, input: Input): void {
  const { stage } = next.state
  switch (input.type) {
    case 'leased':
      return onLeased(next, input.signals)
    case 'checked':
      return onChecked(next, input)
    case 'agent_unreachable': {
      const message = next.blame('cannot be reached, or gave no usable contract')
      const outcome = failed('unsent', 'agent_unreachable', message, { raw: input.problem })
      return endAttempt(next, { ...outcome, away: true })
    }
    case 'attempt_prepared':
      return beginAttempt(next, input)
    case 'earlier_steps_read':
      return inheritSteps(next, input)
    case 'reattach_prepared':
      return takeOverAttempt(next, input)
    case 'committed':
      return connect(next)

    // What a connection says after it has been given up counts for nothing.
    case 'message':
      return stage === 'connected' ? onMessage(next, input.message, input.elapsed_ms) : undefined
    case 'closed':
      return stage === 'connected' ? onClosed(next, input.closure) : undefined
    case 'handshake_late': {
      const message = next.blame(`sent no handshake within ${input.limit_ms} ms`)
      return endAttempt(next, { ...failed('violated', 'handshake_timeout', message), away: true })
    }
    case 'contract_read':
      return adoptTerms(next, input.terms)

    case 'signalled':
      return onSignals(next, input.signals)
    case 'answer_read':
      return recordAnswer(next, input.answer, input.value)
    case 'child_question_read':
      next.state.reading_child = false
      // A check that has begun since reads the children again.
      return stage === 'checking' ? undefined : showChildQuestion(next, input.news)
    case 'timer':
      return onTimer(next, input.timer)
    case 'clock_read':
      return watchDeadline(next, input.clock)
    case 'draining':
      next.state.draining = true
      return askToPark(next)
    case 'stopping':
      return onStopping(next)
  }
}

const isOver = ({ state }: Builder): boolean =>
  state.stage === 'done' || state.stage === 'choosing_next'

// Taking a lease

function onLeased(next: Builder, signals: Signals): void {
  onSignals(next, signals)
  if (isOver(next)) return
  if (!beginCheck(next)) onChecked(next, { type: 'checked', parent_ended: false, nudges: 0 })
}

/** A cancel ends the run at once, in any stage. The outbox then tells the agent and the children. */
function onSignals(next: Builder, signals: Signals): void {
  if (signals.cancel) endAttempt(next, { how: 'cancelled', reason: signals.cancel.reason })
  else next.state.signals = signals
}

function onChecked(next: Builder, checked: Input & { type: 'checked' }): void {
  const { clock, parent_ended, nudges, answer, child_news } = checked
  const nudged = nudges > (next.run.nudges_seen ?? 0)
  if (nudged) next.update({ nudges_seen: nudges })
  if (answer) recordAnswer(next, answer.signal, answer.value)
  if (next.run.question?.durable) expireQuestion(next)
  if (isOver(next)) return
  if (child_news) showChildQuestion(next, child_news)
  watchDeadline(next, clock)
  if (isOver(next)) return
  // A child may be stored just after its parent's ending has cancelled the others.
  if (parent_ended) return endAttempt(next, { how: 'cancelled', reason: 'its parent ended' })

  const { agent } = next.world
  const { sent, parked, agent_id } = next.run
  if (parked?.turn || parked?.start) waitOrBegin(next, checked.turn_ahead === true)
  else if (parked) wakeOrStay(next, checked)
  // A nudge may bring the run to a gateway that lacks its agent, though another has it.
  if (parked || (!next.state.slot && (agent || nudged))) {
    letGo(next)
    return next.do({ type: 'release' })
  }
  // A takeover: an earlier holder stored an attempt. It goes on only if the agent can resume it.
  if (sent && !(sent.resumable && agent))
    return interrupt(next, 'The gateway restarted while the agent was working.')
  if (!agent) {
    const message = `Agent "${agent_id}" is no longer configured.`
    return endAttempt(next, failed('rejected', 'tool_unavailable', message))
  }
  next.state.stage = 'preparing'
  next.do({ type: sent ? 'prepare_reattach' : 'prepare_attempt' })
}

/** The attempt is stored before it is sent, so that no later holder sends it again. */
function beginAttempt(
  next: Builder,
  { terms, refusal, carried }: Input & { type: 'attempt_prepared' },
): void {
  if (refusal) {
    // Another agent may have the action, or a backup may differ, but bad input stays bad.
    const final = refusal.code === 'invalid_payload' && next.run.fallbacks_used === 0
    return endAttempt(next, { how: final ? 'final' : 'rejected', failure: refusal })
  }
  const { action, rerun_of } = next.header
  const durable = terms.pinned?.contract.action(action)?.declared.durable === true
  if (!durable && hasBegun(next.run)) {
    const what = `no longer has "${action}" as durable, so it would take this run's steps again. Deploy it with durable: true, and rerun the run`
    return endAttempt(next, failed('final', 'rejected', next.blame(what)))
  }
  if (durable && !next.run.steps) {
    const isOwnAgent = next.run.fallbacks_used === 0
    const copying = rerun_of && isOwnAgent ? 0 : undefined
    next.update({
      steps: { ...emptyLog(next.run), own_records: isOwnAgent ? undefined : 0, copying },
    })
  }
  const { steps } = next.run
  if (steps?.copying !== undefined) return next.do({ type: 'read_earlier_steps' })

  next.update({
    sent: {
      phase: 'sent',
      idempotent: false,
      resumable: false,
      agent_seq: 0,
      reattached: 0,
      sent_at: next.now,
      backend: next.world.agent!.backendId,
      durable: durable ? { records: steps!.records, ended: 0 } : undefined,
    },
  })
  adoptTerms(next, terms)
  Object.assign(next.state, { stage: 'disconnected', carried: next.state.carried ?? carried })
  next.do({ type: 'await_commit' })
}

/** Carries on an earlier holder's attempt: reattaches, and picks up its question. */
function takeOverAttempt(
  next: Builder,
  { terms, asked, carried }: Input & { type: 'reattach_prepared' },
): void {
  Object.assign(next.state, { terms, asked, carried })
  reattach(next)
  watchQuestion(next)
}

function onTimer(next: Builder, timer: Timer): void {
  if (timer === 'reattach') storeReattachment(next)
  else if (timer === 'answer') expireQuestion(next)
  else if (mayHavePaused(next.run)) next.do({ type: 'read_clock' })
  else watchDeadline(next)
}

// Letting go

/** Whether another holder could carry on from here with nothing lost. */
export function canHandOver({ stage, run: { sent } }: State): boolean {
  if (stage === 'done' || stage === 'choosing_next') return false
  return !sent || (sent.resumable && sent.phase !== 'sent')
}

function onStopping(next: Builder): void {
  const { sent } = next.run
  if (!sent || sent.resumable) return letGo(next)
  interrupt(next, 'The gateway stopped while the agent was working.')
}

function interrupt(next: Builder, message: string): void {
  endAttempt(next, lost(next, failed('interrupted', 'interrupted', message)))
}

/** The next holder ends an attempt that it cannot resume, but it cannot reach our child process. */
function onLeaseLost(next: Builder): void {
  const { working, connected_at } = next.state
  letGo(next)
  if (!working || !connected_at || next.world.agent!.reattaches) return
  const cancel = outgoing('cancel', { ...next.aboutAttempt, reason: 'interrupted' }, next.now)
  next.do({ type: 'send_unstored', message: { ...cancel, key: `${cancel.key}:lost` } })
}

function onFault(next: Builder, raw: unknown): void {
  endAttempt(next, failed('final', 'internal', 'The gateway could not carry on the run.', { raw }))
}

/** Stops without writing anything, as a crash would. */
function letGo(next: Builder): void {
  next.state.stage = 'done'
  next.do({ type: 'stop', code: 'detached' })
}
