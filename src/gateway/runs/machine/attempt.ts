/** The rules for an attempt in flight: what the agent sends, and a connection that breaks. */
import { afterHandshake } from '../../../protocol/flow.js'
import { clip, describeDetails } from '../../../protocol/json.js'
import { GRACE_MS, MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../../../protocol/limits.js'
import type {
  AgentEventPayload,
  AgentFailure,
  Detail,
  HandshakePayload,
  JsonObject,
  Question,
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
  type Outcome,
} from './outcome.js'
import { openQuestion } from './questions.js'
import type { Step } from './step.js'
import type { Terms } from './types.js'

const FIRST_REATTACH_DELAY_MS = 50
const LONGEST_REATTACH_DELAY_MS = 1_000

const isReattaching = ({ state }: Step): boolean => state.reattach_until !== undefined

/** Stores what the contract settles for the attempt, so that a later holder needs no agent to know it. */
export function adoptTerms(step: Step, terms: Terms): void {
  const agent = step.world.agent!
  step.state.terms = terms
  step.updateSent({
    contract: terms.pinned?.digest,
    idempotent: isIdempotent(agent.settings, terms.pinned?.contract, step.header.action),
    resumable: agent.reattaches && terms.pinned?.contract.json.resumable === true,
  })
}

/** The attempt, or its reattachment, is durable, so it may now be sent. */
export function connect(step: Step): void {
  Object.assign(step.state, { stage: 'connected', working: true, connected_at: step.now })
  step.do({ type: 'connect', reattach: isReattaching(step) })
}

/** Ends an attempt on which the agent has said that it is no longer working. */
function finish(step: Step, outcome: Outcome): void {
  step.state.working = false
  step.do({ type: 'disconnect', finished: true })
  endAttempt(step, outcome)
}

function violated(step: Step, what: string, raw: unknown, details?: Detail[]): void {
  const message = step.blame(clip(what, 1000))
  endAttempt(step, failed('violated', 'invalid_execution_flow', message, { details, raw }))
}

// Messages

export function onMessage(step: Step, raw: unknown, elapsedMs: number | undefined): void {
  if (isFromOtherAttempt(raw, step.run.attempt)) return
  const message = readAgentMessage(raw)
  if (message.type === 'violation') return violated(step, message.violation, raw, message.details)
  const { paperclip_id, attempt = step.run.attempt } = message.payload
  if (paperclip_id !== step.header.id || attempt !== step.run.attempt) {
    return violated(step, 'sent a message for another run or attempt', raw)
  }
  if (message.type === 'handshake') onHandshake(step, message.payload, elapsedMs)
  else onEvent(step, message.payload)
}

function onHandshake(step: Step, handshake: HandshakePayload, elapsedMs: number | undefined): void {
  const { status, agent_version } = handshake
  const { settings } = step.world.agent!
  const reattaching = isReattaching(step)
  const flow = afterHandshake(reattaching ? 'sent' : step.sent.phase, step.state.deferred)
  if (flow.violation !== undefined) return violated(step, flow.violation, handshake)

  const first = step.sent.phase === 'sent'
  const handshake_ms = first && !reattaching ? elapsedMs : undefined
  step.state.reattach_until = undefined
  step.do({
    type: 'handshake_received',
    resumable: step.sent.resumable,
    first_after_ms: handshake_ms,
  })

  const expected = step.state.terms.pinned?.contract.json.version
  const redeployed = agent_version !== undefined && agent_version !== expected && !settings.contract
  if (status === 'rejected') {
    if (redeployed) step.do({ type: 'refresh_agent' })
    if (reattaching) return onReattachRejected(step, handshake)
    const said = handshake.failure ?? { error: step.blame('rejected the request') }
    return finish(step, agentRejected(said, settings.error_map))
  }

  step.state.deferred = status === 'deferred'
  if (first) {
    step.updateSent({ phase: flow.phase, handshake_ms, agent_version })
    if (status === 'deferred') step.write('queued', {})
    else step.unhurried = true
  }
  // The version that is really doing the work judges it, unless an event has been judged already.
  if (redeployed && step.sent.agent_seq === 0)
    step.do({ type: 'read_contract', version: agent_version })
}

function onEvent(step: Step, message: AgentEventPayload): void {
  const { agent_seq, phase, question } = step.sent
  const { event, payload = {}, seq = agent_seq + 1 } = message
  if (seq <= agent_seq) return
  if (seq > agent_seq + 1)
    return onClosed(step, { how: 'broken', what: `skipped event ${agent_seq + 1}` })

  const action = step.state.terms.pinned?.contract.action(step.header.action)
  const verdict = judgeEvent(isReattaching(step) ? 'sent' : phase, message, action)
  if (verdict.type === 'violation')
    return violated(step, verdict.violation, message, verdict.details)
  if (event === 'completed') return finish(step, judgeResult(step, payload))
  if (event === 'failed') {
    const said = payload as unknown as AgentFailure
    return finish(step, agentFailed(said, step.world.agent!.settings.error_map))
  }
  const asking = event === 'input_required' ? (payload as unknown as Question) : undefined
  if (asking && step.state.asked.includes(asking.question_id)) {
    return violated(step, `asked question "${asking.question_id}" twice`, message)
  }

  const entry = step.nextEntry(event, payload)
  const bytes = Buffer.byteLength(entry.json)
  const tooMany = entry.seq >= MAX_JOURNAL_EVENTS
  if (tooMany || step.run.journal_bytes + bytes > MAX_JOURNAL_BYTES) {
    const limit = tooMany ? '1,000,000 events' : '256 MiB'
    const error = step.blame(`filled the run's journal, which holds at most ${limit}`)
    return endAttempt(step, failed('final', 'invalid_execution_flow', error))
  }
  step.append(entry, bytes)
  step.updateSent({ phase: verdict.phase, agent_seq: seq })
  if (asking) openQuestion(step, asking)
  else if (!question && step.run.status !== 'running') step.update({ status: 'running' })
  step.unhurried = event === 'started'
}

function judgeResult(step: Step, payload: JsonObject): Outcome {
  const { data = null, status = 'success', metadata } = payload as Partial<Completed>
  const { agent_id, action } = step.header
  const judges = [step.state.terms.pinned]
  // A backup answers for the first agent, so its output must fit that contract too.
  if (agent_id !== step.run.agent_id) judges.push(step.world.findAgent(agent_id)?.current)
  for (const pinned of status === 'success' ? judges : []) {
    const details = pinned?.contract.action(action)?.output(data)
    if (!details) continue
    const whose = `the contract of "${pinned!.contract.json.agent_id}"`
    const what = `gave a result that breaks ${whose}: ${describeDetails('data', details)}`
    return failed('violated', 'invalid_output', step.blame(what), { details, raw: payload })
  }
  return { how: 'completed', status, data, metadata, raw: payload }
}

// A connection that ends before the agent's last event

export function onClosed(step: Step, closure: Closure): void {
  const { how, what, cause: raw, retry_after_ms, status } = closure
  if (how === 'garbled') return violated(step, what, raw)

  // Once reattaching, the work may have run, whatever becomes of this one connection.
  const reattaching = isReattaching(step)
  const mendable = reattaching ? how !== 'refused' : how === 'broken'
  const inTime = step.now < (step.state.reattach_until ?? Infinity)
  if (step.sent.resumable && mendable && inTime) return reattach(step)

  const message = step.blame(reattaching ? `was lost, and then ${what}` : what)
  const { error_map } = step.world.agent!.settings
  if (how === 'refused' && !reattaching) {
    const retryable = retry_after_ms !== undefined
    const outcome = {
      ...failed('rejected', 'rejected', message, { raw, retryable }),
      retry_after_ms,
    }
    return finish(step, withMappedStatus(outcome, status, error_map))
  }
  step.do({ type: 'mark_agent_down', problem: raw ?? what })
  if (how === 'unsent' && !reattaching) {
    return finish(step, failed('unsent', 'agent_unreachable', message, { raw }))
  }
  const outcome = { ...failed('interrupted', 'interrupted', message, { raw }), retry_after_ms }
  endAttempt(step, withMappedStatus(outcome, status, error_map))
}

/** Drops the connection, and asks the agent to resume after a delay, for up to a minute in all. */
export function reattach(step: Step): void {
  const { state, now } = step
  if (!isReattaching(step)) {
    state.reattach_until = now + GRACE_MS
    // A connection that held for a while earns an immediate try; one that keeps breaking does not.
    if (now - state.connected_at > LONGEST_REATTACH_DELAY_MS) state.reattach_delay_ms = 0
  }
  state.stage = 'disconnected'
  step.do({ type: 'disconnect', finished: false })
  step.do({ type: 'set_timer', timer: 'reattach', at: now + state.reattach_delay_ms })
  const doubled = Math.max(state.reattach_delay_ms * 2, FIRST_REATTACH_DELAY_MS)
  state.reattach_delay_ms = Math.min(doubled, LONGEST_REATTACH_DELAY_MS)
}

/** Stored before it is sent, so that a later holder's count is higher and `resume_after` is durable. */
export function storeReattachment(step: Step): void {
  step.updateSent({ reattached: step.sent.reattached + 1 })
  step.do({ type: 'await_commit' })
}

function onReattachRejected(step: Step, handshake: HandshakePayload): void {
  // Only `unknown_run` promises that the work has stopped.
  const stopped = handshake.failure?.code === 'unknown_run'
  const message = step.blame(
    `was lost, and ${stopped ? 'no longer has the run' : 'refused to go on'}`,
  )
  const outcome = failed('interrupted', 'interrupted', message, { raw: handshake })
  if (stopped) finish(step, outcome)
  else endAttempt(step, outcome)
}
