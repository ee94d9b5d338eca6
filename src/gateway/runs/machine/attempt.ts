/** The rules for an attempt in flight: what the agent sends, and a connection that breaks. */
import { afterHandshake, isBeforeStart } from '../../../protocol/flow.js'
import { clip, describeDetails } from '../../../protocol/json.js'
import { shownQuestion } from '../run.js'
import { GRACE_MS, MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../../../protocol/limits.js'
import type {
  AgentEventPayload,
  AgentFailure,
  Detail,
  HandshakePayload,
  JsonObject,
  Question,
  StepRecord,
  UsageEvent,
} from '../../../protocol/messages.js'
import { isIdempotent } from '../../agents/settings.js'
import type { Closure } from '../../backends/backend.js'
import { endAttempt } from './ending.js'
import { isFromOtherAttempt, judgeEvent, readAgentMessage } from './guard.js'
import {
  agentFailed,
  agentRejected,
  failed,
  withMappedStatus,
  type Completed,
  type Failed,
  type Outcome,
} from './outcome.js'
import { park } from './parking.js'
import { beginOutage, endPause } from './pauses.js'
import {
  closeQuestion,
  closeShownQuestion,
  hasAnswer,
  openQuestion,
  restateQuestion,
} from './questions.js'
import { hasBegun, updateLog } from './step-log.js'
import { storeStep } from './steps.js'
import type { Builder } from './builder.js'
import type { Terms } from './types.js'
import { addSpent } from './usage.js'

const FIRST_REATTACH_DELAY_MS = 50
const LONGEST_REATTACH_DELAY_MS = 1_000

const isReattaching = ({ state }: Builder): boolean => state.reattach_until !== undefined

/** Stores what the contract settles for the attempt, so that a later holder needs no agent to know it. */
export function adoptTerms(next: Builder, terms: Terms): void {
  const agent = next.world.agent!
  next.state.terms = terms
  next.updateSent({
    contract: terms.pinned?.digest,
    idempotent: isIdempotent(agent.settings, terms.pinned?.contract, next.header.action),
    resumable: agent.reattaches && terms.pinned?.contract.json.resumable === true,
  })
}

/** The attempt, or its reattachment, is durable, so it may now be sent. */
export function connect(next: Builder): void {
  Object.assign(next.state, { stage: 'connected', working: true, connected_at: next.now })
  next.do({ type: 'connect', reattach: isReattaching(next) })
}

/** Ends an attempt on which the agent has said that it is no longer working. */
function finish(next: Builder, outcome: Outcome): void {
  hangUp(next)
  endAttempt(next, outcome)
}

function hangUp(next: Builder): void {
  next.state.working = false
  next.do({ type: 'disconnect', finished: true })
}

/** An attempt that is lost before it has started says only that the agent is away. */
export const lost = ({ sent: { phase } }: Builder, outcome: Failed): Failed => ({
  ...outcome,
  away: isBeforeStart(phase),
})

function violated(next: Builder, what: string, raw: unknown, details?: Detail[]): void {
  const message = next.blame(clip(what, 1000))
  endAttempt(next, failed('violated', 'invalid_execution_flow', message, { details, raw }))
}

// Messages

export function onMessage(next: Builder, raw: unknown, elapsedMs: number | undefined): void {
  if (isFromOtherAttempt(raw, next.run.attempt)) return
  const message = readAgentMessage(raw)
  if (message.type === 'violation') return violated(next, message.violation, raw, message.details)
  const { paperclip_id, attempt = next.run.attempt } = message.payload
  if (paperclip_id !== next.header.id || attempt !== next.run.attempt) {
    return violated(next, 'sent a message for another run or attempt', raw)
  }
  if (message.type === 'handshake') onHandshake(next, message.payload, elapsedMs)
  else onEvent(next, message.payload)
}

function onHandshake(
  next: Builder,
  handshake: HandshakePayload,
  elapsedMs: number | undefined,
): void {
  const { status, agent_version } = handshake
  const { settings } = next.world.agent!
  const reattaching = isReattaching(next)
  const flow = afterHandshake(reattaching ? 'sent' : next.sent.phase, next.state.deferred)
  if (flow.violation !== undefined) return violated(next, flow.violation, handshake)

  const first = next.sent.phase === 'sent'
  const handshake_ms = first && !reattaching ? elapsedMs : undefined
  next.state.reattach_until = undefined
  next.do({
    type: 'handshake_received',
    resumable: next.sent.resumable,
    first_after_ms: handshake_ms,
  })

  const expected = next.state.terms.pinned?.contract.json.version
  const redeployed = agent_version !== undefined && agent_version !== expected && !settings.contract
  if (status === 'rejected') {
    if (redeployed || handshake.failure?.code === 'durable_mismatch')
      next.do({ type: 'refresh_agent' })
    if (reattaching) return onReattachRejected(next, handshake)
    const said = handshake.failure ?? { error: next.blame('rejected the request') }
    return finish(next, agentRejected(said, settings.error_map))
  }

  next.state.deferred = status === 'deferred'
  if (first) {
    next.updateSent({ phase: flow.phase, handshake_ms, agent_version })
    if (status === 'deferred' && !shownQuestion(next.run)) {
      next.write('queued', {})
      next.update({ status: 'queued' })
    } else next.unhurried = true
  }
  if (next.sent.durable && (first || reattaching)) {
    if (next.sent.phase !== 'accepted') endPause(next, 'outage')
    next.do({ type: 'send_steps', process_id: handshake.process_id })
    if (next.state.draining) askToPark(next)
  }
  // The version that is really doing the work judges it, unless an event has been judged already.
  if (redeployed && next.sent.agent_seq === 0)
    next.do({ type: 'read_contract', version: agent_version })
}

function onEvent(next: Builder, message: AgentEventPayload): void {
  const { agent_seq, phase, durable } = next.sent
  const { event, payload = {}, seq = agent_seq + 1 } = message
  if (seq <= agent_seq) return
  if (seq > agent_seq + 1)
    return onClosed(next, { how: 'broken', what: `skipped event ${agent_seq + 1}` })

  const action = next.state.terms.pinned?.contract.action(next.header.action)
  const verdict = judgeEvent(
    isReattaching(next) ? 'sent' : phase,
    message,
    action,
    durable !== undefined,
  )
  if (verdict.type === 'violation')
    return violated(next, verdict.violation, message, verdict.details)
  if (event === 'completed' || event === 'failed') return onLastEvent(next, event, payload)

  next.updateSent({ phase: verdict.phase, agent_seq: seq })
  switch (event) {
    case 'started':
      return onStarted(next, payload)
    case 'input_required':
      return onQuestion(next, payload as unknown as Question, message)
    case 'paperclip_question_closed': {
      const isOpen = next.run.question?.question_id === payload.question_id
      return isOpen && !hasAnswer(next) ? closeQuestion(next, 'withdrawn') : undefined
    }
    case 'paperclip_step':
      return storeStep(next, payload as StepRecord)
    case 'paperclip_usage':
      if (record(next, event, payload, durable && message.step))
        addSpent(next, payload as unknown as UsageEvent)
      return
    case 'paperclip_park':
      hangUp(next)
      return park(next, payload)
    default:
      record(next, event, payload, durable && message.step)
  }
}

/** Adds an agent's event to the journal. Gives false if that is full, which ends the run. */
function record(next: Builder, event: string, payload: object, step?: string): boolean {
  const entry = next.nextEntry(event, payload, step)
  const bytes = Buffer.byteLength(entry.json)
  const tooMany = entry.seq >= MAX_JOURNAL_EVENTS
  if (tooMany || next.run.journal_bytes + bytes > MAX_JOURNAL_BYTES) {
    const limit = tooMany ? '1,000,000 events' : '256 MiB'
    const error = next.blame(`filled the run's journal, which holds at most ${limit}`)
    endAttempt(next, failed('final', 'invalid_execution_flow', error))
    return false
  }
  next.append(entry, bytes)
  return true
}

function onStarted(next: Builder, payload: JsonObject): void {
  if (!record(next, 'started', payload)) return
  next.update({ status: 'running' })
  next.unhurried = true
  if (next.sent.durable) updateLog(next, { begun: true })
  endPause(next, 'outage')
  restateQuestion(next, next.state.carried)
  next.state.carried = undefined
}

function onQuestion(next: Builder, question: Question, raw: unknown): void {
  const { question_id } = question
  if (next.state.asked.includes(question_id))
    return violated(next, `asked question "${question_id}" twice`, raw)
  // A replay asks again what an earlier attempt asked, which is still open or has only just closed.
  if (question_id === next.run.question?.question_id) return
  if (question_id === next.sent.durable?.settled) return next.updateSent({ phase: 'started' })
  closeShownQuestion(next)
  if (record(next, 'input_required', question)) openQuestion(next, question)
}

/** A handler's end withdraws its question. That of a durable run stays open for a retry. */
function onLastEvent(next: Builder, event: 'completed' | 'failed', payload: JsonObject): void {
  const { question } = next.run
  if (question && (event === 'completed' || !question.durable)) closeShownQuestion(next)
  if (event === 'completed') return finish(next, judgeResult(next, payload))
  const outcome = agentFailed(
    payload as unknown as AgentFailure,
    next.world.agent!.settings.error_map,
  )
  finish(next, next.sent.durable ? outcome : { ...outcome, step: undefined })
}

function judgeResult(next: Builder, payload: JsonObject): Outcome {
  const { data = null, status = 'success', metadata } = payload as Partial<Completed>
  const { agent_id, action } = next.header
  const judges = [next.state.terms.pinned]
  // A backup answers for the first agent, so its output must fit that contract too.
  if (agent_id !== next.run.agent_id) judges.push(next.world.findAgent(agent_id)?.current)
  for (const pinned of status === 'success' ? judges : []) {
    const details = pinned?.contract.action(action)?.output(data)
    if (!details) continue
    const whose = `the contract of "${pinned!.contract.json.agent_id}"`
    const what = `gave a result that breaks ${whose}: ${describeDetails('data', details)}`
    return failed('violated', 'invalid_output', next.blame(what), { details, raw: payload })
  }
  return { how: 'completed', status, data, metadata, raw: payload }
}

/** No later gateway could reattach to this attempt, so it had better end at a step's boundary. */
export function askToPark(next: Builder): void {
  const { sent } = next.run
  const greeted = next.state.stage === 'connected' && sent!.phase !== 'sent'
  if (greeted && sent!.durable && !sent!.resumable) next.do({ type: 'ask_to_park' })
}

// A connection that ends before the agent's last event

export function onClosed(next: Builder, closure: Closure): void {
  const { how, what, cause: raw, retry_after_ms, status, error_reply } = closure
  if (how === 'garbled') return violated(next, what, raw)

  // Once reattaching, the work may have run, whatever becomes of this one connection.
  const reattaching = isReattaching(next)
  const mendable = reattaching ? how !== 'refused' : how === 'broken'
  const inTime = next.now < (next.state.reattach_until ?? Infinity)
  if (next.sent.resumable && mendable && inTime) return reattach(next)

  const message = next.blame(reattaching ? `was lost, and then ${what}` : what)
  const { error_map } = next.world.agent!.settings
  if (how === 'refused' && !reattaching) {
    const retryable = retry_after_ms !== undefined
    const outcome = {
      ...failed('rejected', 'rejected', message, { raw, retryable }),
      retry_after_ms,
      error_reply,
      away: true,
    }
    return finish(next, withMappedStatus(outcome, status, error_map))
  }
  next.do({ type: 'mark_agent_down', problem: raw ?? what })
  if (how === 'unsent' && !reattaching) {
    return finish(next, lost(next, failed('unsent', 'agent_unreachable', message, { raw })))
  }
  const outcome = {
    ...failed('interrupted', 'interrupted', message, { raw }),
    retry_after_ms,
    error_reply,
  }
  endAttempt(next, lost(next, withMappedStatus(outcome, status, error_map)))
}

/** Drops the connection, and asks the agent to resume after a delay, for up to a minute in all. */
export function reattach(next: Builder): void {
  const { state, now } = next
  if (!isReattaching(next)) {
    const patientUntil = hasBegun(next.run) ? beginOutage(next).until : Infinity
    state.reattach_until = Math.min(
      now + GRACE_MS,
      Math.max(patientUntil, now + LONGEST_REATTACH_DELAY_MS),
    )
    // A connection that held for a while earns an immediate try; one that keeps breaking does not.
    if (now - state.connected_at > LONGEST_REATTACH_DELAY_MS) state.reattach_delay_ms = 0
  }
  state.stage = 'disconnected'
  next.do({ type: 'disconnect', finished: false })
  next.do({ type: 'set_timer', timer: 'reattach', at: now + state.reattach_delay_ms })
  const doubled = Math.max(state.reattach_delay_ms * 2, FIRST_REATTACH_DELAY_MS)
  state.reattach_delay_ms = Math.min(doubled, LONGEST_REATTACH_DELAY_MS)
}

/** Stored before it is sent, so that a later holder's count is higher and `resume_after` is durable. */
export function storeReattachment(next: Builder): void {
  next.updateSent({ reattached: next.sent.reattached + 1 })
  next.do({ type: 'await_commit' })
}

function onReattachRejected(next: Builder, handshake: HandshakePayload): void {
  // Only `unknown_run` promises that the work has stopped.
  const stopped = handshake.failure?.code === 'unknown_run'
  const message = next.blame(
    `was lost, and ${stopped ? 'no longer has the run' : 'refused to go on'}`,
  )
  const outcome = lost(next, failed('interrupted', 'interrupted', message, { raw: handshake }))
  if (stopped) finish(next, outcome)
  else endAttempt(next, outcome)
}
