/**
 * The rules of a run's life, as a pure function. One gateway at a time holds a lease on a run, and
 * feeds this machine all that happens during the lease. A lease has at most one attempt:
 *
 *   checking ─▶ preparing ─▶ disconnected ⇄ connected ─▶ choosing_next ─▶ done
 *
 * Any stage may go straight to `done`, where the run has either ended or gone back in the queue.
 *
 *   this file     taking a lease, a takeover, a cancel, deadlines, answers, and letting go
 *   attempt.ts    what the agent sends, and reattaching when its connection breaks
 *   ending.ts     what follows an attempt: the run's ending, a retry or a fallback
 */
import { outgoing } from '../outgoing.js'
import type { AnswerSignal, Entry, Run, RunHeader, RunState, Signals } from '../run.js'
import { adoptTerms, connect, onClosed, onMessage, reattach, storeReattachment } from './attempt.js'
import { chooseFallback, endAttempt, reconsiderRetry } from './ending.js'
import { toEntry } from './entries.js'
import { failed } from './outcome.js'
import { pausesOf, watchQuestion } from './questions.js'
import { Step } from './step.js'
import type { Clock, Input, State, Timer, Transition, World } from './types.js'

/** While a clock is stopped with little time left, it is read no more often than this. */
const STOPPED_CLOCK_MS = 250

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

/** A new run that has to wait for a slot begins with `queued`. */
export function newWaitingRun(header: RunHeader): { entry: Entry; state: RunState } {
  const state = newRun(header)
  const entry = toEntry(header.id, state, 'queued', {}, header.created_at)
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
  answer: undefined,
  relayed: 0,
  reattach_until: undefined,
  reattach_delay_ms: 0,
  connected_at: 0,
  setback: undefined,
})

export function transition(state: State, input: Input, now: number, world: World): Transition {
  const step = new Step(state, now, world)
  if (state.stage === 'done') return step
  if (input.type === 'lease_lost') onLeaseLost(step)
  else if (input.type === 'fault') onFault(step, input.error)
  else if (state.stage === 'choosing_next') applyAfterFailure(step, input)
  else apply(step, input)
  return step
}

/** The attempt is over, so only a cancel and what decides the next step still matter. */
function applyAfterFailure(step: Step, input: Input): void {
  if (input.type === 'clock_read') reconsiderRetry(step, input.clock)
  else if (input.type === 'fallbacks_read') chooseFallback(step, input.willing, input.cached)
  else if (input.type === 'signalled' && input.signals.cancel) onSignals(step, input.signals)
}

function apply(step: Step, input: Input): void {
  const { stage } = step.state
  switch (input.type) {
    case 'leased':
      return onLeased(step, input.signals)
    case 'checked':
      return onChecked(step, input.clock, input.parent_ended)
    case 'agent_unreachable': {
      const message = step.blame('cannot be reached, or gave no usable contract')
      return endAttempt(
        step,
        failed('unsent', 'agent_unreachable', message, { raw: input.problem }),
      )
    }
    case 'attempt_prepared':
      return beginAttempt(step, input)
    case 'reattach_prepared':
      return takeOverAttempt(step, input)
    case 'committed':
      return connect(step)

    // What a connection says after it has been given up counts for nothing.
    case 'message':
      return stage === 'connected' ? onMessage(step, input.message, input.elapsed_ms) : undefined
    case 'closed':
      return stage === 'connected' ? onClosed(step, input.closure) : undefined
    case 'handshake_late': {
      const message = step.blame(`sent no handshake within ${input.limit_ms} ms`)
      return endAttempt(step, failed('violated', 'handshake_timeout', message))
    }
    case 'contract_read':
      return adoptTerms(step, input.terms)

    case 'signalled':
      return onSignals(step, input.signals)
    case 'answer_read':
      return recordAnswer(step, input.answer, input.value)
    case 'timer':
      return onTimer(step, input.timer)
    case 'clock_read':
      return watchDeadline(step, input.clock)
    case 'stopping':
      return onStopping(step)
  }
}

const isOver = ({ state }: Step): boolean =>
  state.stage === 'done' || state.stage === 'choosing_next'

// Taking a lease

function onLeased(step: Step, signals: Signals): void {
  onSignals(step, signals)
  if (isOver(step)) return
  const clock = mayHavePaused(step.run)
  if (clock || step.header.parent) step.do({ type: 'check', clock })
  else onChecked(step, undefined, false)
}

function onChecked(step: Step, clock: Clock | undefined, parentEnded: boolean): void {
  watchDeadline(step, clock)
  if (isOver(step)) return
  // A child may be stored just after its parent's ending has cancelled the others.
  if (parentEnded) return endAttempt(step, { how: 'cancelled', reason: 'its parent ended' })

  const { agent } = step.world
  const { sent, agent_id } = step.run
  if (agent && !step.state.slot) {
    letGo(step)
    return step.do({ type: 'release' })
  }
  // A takeover: an earlier holder stored an attempt. It goes on only if the agent can resume it.
  if (sent && !(sent.resumable && agent)) {
    const message = 'The gateway restarted while the agent was working.'
    return endAttempt(step, failed('interrupted', 'interrupted', message))
  }
  if (!agent) {
    const message = `Agent "${agent_id}" is no longer configured.`
    return endAttempt(step, failed('rejected', 'tool_unavailable', message))
  }
  step.state.stage = 'preparing'
  step.do({ type: sent ? 'prepare_reattach' : 'prepare_attempt' })
}

/** The attempt is stored before it is sent, so that no later holder sends it again. */
function beginAttempt(step: Step, { terms, refusal }: Input & { type: 'attempt_prepared' }): void {
  if (refusal) {
    // Another agent may have the action, or a backup may differ, but bad input stays bad.
    const final = refusal.code === 'invalid_payload' && step.run.fallbacks_used === 0
    return endAttempt(step, { how: final ? 'final' : 'rejected', failure: refusal })
  }
  step.update({
    sent: {
      phase: 'sent',
      idempotent: false,
      resumable: false,
      agent_seq: 0,
      reattached: 0,
      sent_at: step.now,
      backend: step.world.agent!.backendId,
    },
  })
  adoptTerms(step, terms)
  step.state.stage = 'disconnected'
  step.do({ type: 'await_commit' })
}

/** Carries on an earlier holder's attempt: reattaches, and picks up its question and answer. */
function takeOverAttempt(
  step: Step,
  { terms, asked }: Input & { type: 'reattach_prepared' },
): void {
  Object.assign(step.state, { terms, asked })
  reattach(step)
  watchQuestion(step)
  relayAnswer(step)
}

// Cancels and answers, which anyone may leave in the store for the holder

/** A cancel ends the run at once, in any stage. The outbox then tells the agent and the children. */
function onSignals(step: Step, { cancel, answer }: Signals): void {
  if (cancel) return endAttempt(step, { how: 'cancelled', reason: cancel.reason })
  if (answer?.attempt !== step.run.attempt || answer.seq <= step.state.relayed) return
  step.state.answer = answer
  if (step.state.stage === 'connected' || step.state.stage === 'disconnected') relayAnswer(step)
}

function relayAnswer(step: Step): void {
  const { answer } = step.state
  if (!answer) return
  Object.assign(step.state, { answer: undefined, relayed: answer.seq })
  if (step.sent.question?.seq === answer.seq) step.do({ type: 'read_answer', answer })
  // An earlier holder has recorded it. An agent that got it then ignores the repeat.
  else sendAnswer(step, answer)
}

function recordAnswer(step: Step, answer: AnswerSignal, value: unknown): void {
  step.write('answered', { question_id: answer.question_id, value })
  step.update({ status: 'running', answered: answer.seq, pauses: pausesOf(step.run, step.now) })
  step.updateSent({ phase: 'started', question: undefined })
  sendAnswer(step, answer)
  step.do({ type: 'read_clock' })
}

function sendAnswer(step: Step, { seq, question_id }: AnswerSignal): void {
  step.send('answer', { ...step.aboutAttempt, seq, question_id })
}

// Deadlines

/** A run that has had no attempt has asked nothing, and has no children that could have. */
const mayHavePaused = ({ sent, attempt }: RunState): boolean => sent !== undefined || attempt > 1

function onTimer(step: Step, timer: Timer): void {
  if (timer === 'reattach') return storeReattachment(step)
  if (timer === 'deadline') {
    return mayHavePaused(step.run) ? step.do({ type: 'read_clock' }) : watchDeadline(step)
  }
  const question = step.run.sent?.question
  // Its answer is stored, and is being read.
  if (question?.seq === step.state.relayed) return
  const limit = step.world.settings.answer_timeout_ms
  if (!question || step.now < question.asked_at + limit) return watchQuestion(step)
  endAttempt(step, failed('final', 'timeout', `Nobody answered the question within ${limit} ms.`))
}

/** Moves the deadline by the time spent on questions, and then either times out or waits for it. */
function watchDeadline(step: Step, clock?: Clock): void {
  if (clock && clock.due_at > step.run.due_at) step.update({ due_at: clock.due_at })
  const { due_at, sent } = step.run
  if (clock?.stopped || sent?.question) {
    const at = Math.max(due_at, step.now + STOPPED_CLOCK_MS)
    step.do({ type: 'set_timer', timer: 'deadline', at })
  } else if (step.now < due_at) {
    step.do({ type: 'set_timer', timer: 'deadline', at: due_at })
  } else {
    const message = `The run did not end within its ${step.header.timeout_ms} ms.`
    endAttempt(step, failed('final', 'timeout', message))
  }
}

// Letting go

/** Whether another holder could carry on from here with nothing lost. */
export function canHandOver({ stage, run: { sent } }: State): boolean {
  if (stage === 'done' || stage === 'choosing_next') return false
  return !sent || (sent.resumable && sent.phase !== 'sent')
}

function onStopping(step: Step): void {
  const { sent } = step.run
  if (!sent || sent.resumable) return letGo(step)
  const message = 'The gateway stopped while the agent was working.'
  endAttempt(step, failed('interrupted', 'interrupted', message))
}

/** The next holder ends an attempt that it cannot resume, but it cannot reach our child process. */
function onLeaseLost(step: Step): void {
  const { working, connected_at } = step.state
  letGo(step)
  if (!working || !connected_at || step.world.agent!.reattaches) return
  const cancel = outgoing('cancel', { ...step.aboutAttempt, reason: 'interrupted' }, step.now)
  step.do({ type: 'send_unstored', message: { ...cancel, key: `${cancel.key}:lost` } })
}

function onFault(step: Step, raw: unknown): void {
  endAttempt(step, failed('final', 'internal', 'The gateway could not carry on the run.', { raw }))
}

/** Stops without writing anything, as a crash would. */
function letGo(step: Step): void {
  step.state.stage = 'done'
  step.do({ type: 'stop', code: 'detached' })
}
