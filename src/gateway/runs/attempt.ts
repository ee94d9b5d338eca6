import { afterHandshake } from '../../protocol/flow.js'
import { clip, describeDetails } from '../../protocol/json.js'
import type {
  AgentEventPayload,
  AgentFailure,
  AgentRequestPayload,
  Detail,
  HandshakePayload,
  JsonObject,
  Question,
} from '../../protocol/messages.js'
import type { Agent } from '../agents/agent.js'
import type { Callback, Closure } from '../backends/backend.js'
import type { Pinned } from '../agents/contracts.js'
import { isFromOtherAttempt, judgeEvent, readAgentMessage } from './guard.js'
import type { Journal } from './journal.js'
import { Link } from './link.js'
import {
  agentFailed,
  agentRejected,
  failed,
  withMappedStatus,
  type Completed,
  type Failed,
  type Outcome,
} from './outcome.js'
import type { SentAttempt } from './run.js'
import type { Services } from './services.js'

export interface AttemptOptions {
  services: Services
  journal: Journal
  agent: Agent
  pinned: Pinned | undefined
  /** The request, with a fresh token and the time that is left. */
  request: () => AgentRequestPayload
  /** A question has been opened. */
  asked(): void
  /** Called once, unless the attempt is stopped first. `working`: the agent may not have stopped. */
  ended(outcome: Outcome, working: boolean): void
}

/** One attempt, already stored: holds the agent to its contracts, and journals its events. */
export class Attempt {
  readonly #options: AttemptOptions
  readonly #journal: Journal
  readonly #agent: Agent
  readonly #link: Link
  #pinned: Pinned | undefined
  #deferred = false
  #questions?: Set<string>
  /** While the agent is being asked for a new contract, what it sends waits here. */
  #held?: (() => void)[]
  #over = false

  constructor(options: AttemptOptions) {
    const { journal, agent, services, request } = options
    this.#options = options
    this.#journal = journal
    this.#agent = agent
    this.#pinned = options.pinned
    const ms = agent.settings.handshake_timeout_ms ?? services.settings.handshake_timeout_ms
    this.#link = new Link({
      backend: agent.backend,
      journal,
      handshakeMs: ms,
      request,
      message: (message) => this.#message(message),
      closed: (closure) => this.#closed(closure),
      noHandshake: () => {
        const message = this.#blame(`sent no handshake within ${ms} ms`)
        this.#end(failed('violated', 'handshake_timeout', message), true)
      },
    })
  }

  send(): void {
    this.#link.open()
  }

  /** Takes up an attempt that an earlier holder sent, and in which these questions were asked. */
  reattach(questions: Set<string>): void {
    this.#questions = questions
    this.#link.reattach()
  }

  calledBack(callback: Callback): void {
    this.#link.calledBack(callback)
  }

  /** Stops listening, and reports nothing more. */
  stop(finished = false): void {
    this.#over = true
    this.#link.close(finished)
  }

  get #sent(): SentAttempt {
    return this.#journal.state.sent!
  }

  #message(raw: unknown): void {
    if (this.#held) return void this.#held.push(() => this.#message(raw))
    const { header, state } = this.#journal
    if (!this.#link.connected || isFromOtherAttempt(raw, state.attempt)) return

    const message = readAgentMessage(raw)
    if (message.type === 'violation') return this.#violated(message.violation, raw, message.details)
    const { paperclip_id, attempt = state.attempt } = message.payload
    if (paperclip_id !== header.id || attempt !== state.attempt) {
      return this.#violated('sent a message for another run or attempt', raw)
    }
    if (message.type === 'handshake') this.#handshake(message.payload)
    else this.#event(message.payload)
  }

  #closed(closure: Closure): void {
    if (this.#held) return void this.#held.push(() => this.#closed(closure))
    if (!this.#link.connected) return
    const { how, what, cause: raw, retry_after_ms, status } = closure
    if (how === 'garbled') return this.#violated(what, raw)

    // Once reattaching, the work may have run, whatever becomes of this one connection.
    const { reattaching } = this.#link
    const mendable = reattaching ? how !== 'refused' : how === 'broken'
    if (this.#sent.resumable && mendable && this.#link.reattach()) return
    const message = this.#blame(reattaching ? `was lost, and then ${what}` : what)
    const mapped = (outcome: Failed): Failed =>
      withMappedStatus({ ...outcome, retry_after_ms }, status, this.#agent.settings.error_map)
    if (how === 'refused' && !reattaching) {
      const retryable = retry_after_ms !== undefined
      const outcome = failed('rejected', 'rejected', message, { raw, retryable })
      return this.#end(mapped(outcome), false)
    }
    this.#agent.markDown(raw ?? what)
    if (how === 'unsent' && !reattaching) {
      return this.#end(failed('unsent', 'agent_unreachable', message, { raw }), false)
    }
    this.#end(mapped(failed('interrupted', 'interrupted', message, { raw })), true)
  }

  #handshake(handshake: HandshakePayload): void {
    const { status, agent_version } = handshake
    const { reattaching } = this.#link
    const step = afterHandshake(reattaching ? 'sent' : this.#sent.phase, this.#deferred)
    if (step.violation !== undefined) return this.#violated(step.violation, handshake)
    const first = this.#sent.phase === 'sent'
    const handshake_ms = this.#link.greeted()
    if (first && handshake_ms !== undefined) {
      this.#options.services.observer.handshake(this.#agent.id, handshake_ms)
    }

    const redeployed =
      agent_version !== undefined &&
      agent_version !== this.#pinned?.contract.json.version &&
      !this.#agent.settings.contract
    if (status === 'rejected') {
      if (redeployed) void this.#agent.refresh()
      if (reattaching) {
        // Only `unknown_run` promises that the work has stopped.
        const working = handshake.failure?.code !== 'unknown_run'
        const what = working ? 'refused to go on' : 'no longer has the run'
        const message = this.#blame(`was lost, and ${what}`)
        return this.#end(failed('interrupted', 'interrupted', message, { raw: handshake }), working)
      }
      const said = handshake.failure ?? { error: this.#blame('rejected the request') }
      return this.#end(agentRejected(said, this.#agent.settings.error_map), false)
    }

    this.#deferred = status === 'deferred'
    if (first) {
      const change = this.#journal.sentWith({ phase: step.phase, handshake_ms, agent_version })
      if (this.#deferred) void this.#journal.write('queued', {}, change)
      else this.#journal.accepted(change)
    }
    // Once an event has been judged, the attempt keeps that contract to its end.
    if (redeployed && this.#sent.agent_seq === 0) void this.#repin(agent_version)
  }

  /** Judges the attempt by the contract of the version that is really doing it. */
  async #repin(version: string): Promise<void> {
    const held: (() => void)[] = (this.#held = [])
    if (this.#agent.current?.contract.json.version !== version) await this.#agent.refresh()
    this.#held = undefined
    if (this.#over) return

    const latest = this.#agent.current
    if (latest && latest !== this.#pinned) {
      this.#pinned = latest
      void this.#journal.update(this.#journal.sentWith(termsOf(this.#agent, latest, this.#journal)))
    }
    for (const replay of held) replay()
  }

  #event(message: AgentEventPayload): void {
    const { agent_seq, phase } = this.#sent
    const { event, payload = {}, seq = agent_seq + 1 } = message
    if (seq <= agent_seq) return
    if (seq > agent_seq + 1) {
      return this.#closed({ how: 'broken', what: `skipped event ${agent_seq + 1}` })
    }

    const action = this.#pinned?.contract.action(this.#journal.header.action)
    const verdict = judgeEvent(this.#link.reattaching ? 'sent' : phase, message, action)
    if (verdict.type === 'violation') {
      return this.#violated(verdict.violation, message, verdict.details)
    }
    if (event === 'completed') return this.#end(this.#completed(payload), false)
    if (event === 'failed') {
      const said = payload as unknown as AgentFailure
      return this.#end(agentFailed(said, this.#agent.settings.error_map), false)
    }

    const { sent } = this.#journal.sentWith({ phase: verdict.phase, agent_seq: seq })
    if (event === 'input_required') {
      const { question_id, schema } = payload as unknown as Question
      if ((this.#questions ??= new Set()).has(question_id)) {
        return this.#violated(`asked question "${question_id}" twice`, message)
      }
      this.#questions.add(question_id)
      const next = this.#journal.state.last_seq + 1
      sent.question = { question_id, schema, seq: next, asked_at: Date.now() }
    }
    const limit = this.#journal.writeFromAgent(event, payload, sent)
    if (limit) {
      const error = this.#blame(`filled the run's journal, which holds at most ${limit}`)
      return this.#end(failed('final', 'invalid_execution_flow', error), true)
    }
    if (event === 'input_required') this.#options.asked()
  }

  #completed(payload: JsonObject): Outcome {
    const { data = null, status = 'success', metadata } = payload as Partial<Completed>
    const { header } = this.#journal
    // A backup answers for the first agent, so its output must fit that contract too.
    const first = this.#options.services.agents.serving(header.agent_id)
    const judges =
      header.agent_id === this.#agent.id ? [this.#pinned] : [this.#pinned, first?.current]
    for (const pinned of status === 'success' ? judges : []) {
      const details = pinned?.contract.action(header.action)?.output(data)
      if (!details) continue
      const whose = `the contract of "${pinned!.contract.json.agent_id}"`
      const what = `gave a result that breaks ${whose}: ${describeDetails('data', details)}`
      return failed('violated', 'invalid_output', this.#blame(what), { details, raw: payload })
    }
    return { how: 'completed', status, data, metadata, raw: payload }
  }

  #violated(what: string, raw: unknown, details?: Detail[]): void {
    const message = this.#blame(clip(what, 1000))
    this.#end(failed('violated', 'invalid_execution_flow', message, { details, raw }), true)
  }

  #blame(what: string): string {
    return `Agent "${this.#agent.id}" ${what}.`
  }

  #end(outcome: Outcome, working: boolean): void {
    this.stop(!working)
    this.#options.ended(outcome, working)
  }
}

/** What a contract settles for an attempt, kept with it so that a successor needs no agent. */
export function termsOf(
  agent: Agent,
  pinned: Pinned | undefined,
  { header }: Journal,
): Pick<SentAttempt, 'contract' | 'idempotent' | 'resumable'> {
  return {
    contract: pinned?.digest,
    idempotent: agent.isIdempotent(header.action, pinned),
    resumable: agent.backend.reattaches && pinned?.contract.json.resumable === true,
  }
}
