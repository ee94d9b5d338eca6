import { messageOf } from '../../protocol/failures.js'
import type { AgentRequestPayload } from '../../protocol/messages.js'
import { startSpan, type TraceSpan } from '../../protocol/tracing.js'
import type { Agent } from '../agents/agent.js'
import { questionsAsked } from './answers.js'
import { Attempt, termsOf } from './attempt.js'
import { pausesOf } from './clock.js'
import { Conclusion } from './conclusion.js'
import type { Pinned } from '../agents/contracts.js'
import type { Courier } from './courier.js'
import { Deadlines } from './deadlines.js'
import { isAttemptLive, parentOf } from './family.js'
import { Journal } from './journal.js'
import { throughOutage } from './outage.js'
import { failed, type Outcome } from './outcome.js'
import type { AnswerSignal, RunRequest, Signals } from './run.js'
import type { Services } from './services.js'
import type { Lease } from '../stores/wide-store.js'
import { within } from '../within.js'

/** Takes one lease from start to finish: at most one attempt, and what follows from it. */
export class Driver {
  readonly #services: Services
  readonly #courier: Courier
  readonly #lease: Lease
  readonly #journal: Journal
  readonly #deadlines: Deadlines
  readonly #done: () => void
  readonly #agent?: Agent
  #signals: Signals
  #request?: RunRequest
  #attempt?: Attempt
  #span?: TraceSpan
  #relayed?: number
  /** Whether the agent may have received the attempt. */
  #working: boolean
  #over = false

  constructor(services: Services, courier: Courier, lease: Lease, done: () => void) {
    this.#services = services
    this.#courier = courier
    this.#lease = lease
    this.#journal = new Journal(lease)
    this.#deadlines = new Deadlines(services, this.#journal, (message) =>
      this.#conclude(failed('final', 'timeout', message)),
    )
    this.#agent = services.agents.serving(lease.run.state.agent_id)
    this.#signals = lease.run.signals
    this.#working = lease.run.state.sent !== undefined
    this.#done = done
  }

  /** Whether a successor could carry on from here with nothing lost. */
  get canLeave(): boolean {
    const { sent } = this.#journal.state
    return !this.#over && (!sent || (sent.resumable && sent.phase !== 'sent'))
  }

  start(): void {
    if (this.#agent) this.#agent.users++
    this.#lease.onSignal = (signals) => this.#signalled(signals)
    this.#lease.onCallback = (attempt, callback) => {
      if (attempt === this.#journal.state.attempt) this.#attempt?.calledBack(callback)
    }
    this.#lease.onLost = () => this.#lost()
    this.#signalled(this.#signals)
    const wanted = (): boolean => !this.#over
    throughOutage(() => this.#drive(), wanted).catch((raw: unknown) => {
      const message = 'The gateway could not carry on the run.'
      this.#conclude(failed('final', 'internal', message, { raw }))
    })
  }

  /** The gateway is stopping: leaves the run to a successor, or else interrupts it. */
  leave(): void {
    const { sent } = this.#journal.state
    if (!sent || sent.resumable) return this.#abandon()
    const message = 'The gateway stopped while the agent was working.'
    this.#conclude(failed('interrupted', 'interrupted', message))
  }

  /** The next holder gives up an attempt that it cannot reattach to, but may not reach its agent. */
  #lost(): void {
    this.#abandon()
    if (!this.#attempt || !this.#working || this.#agent!.backend.reattaches) return
    const { id, created_at, action, user } = this.#journal.header
    const { attempt, agent_id } = this.#lease.run.state
    const owed = { cancel: { reason: 'interrupted' }, children: false, until: Date.now() }
    void this.#courier.pay(
      { id, created_at, attempt, agent_id, action, user, ...owed },
      this.#agent,
    )
  }

  /** Lets go without writing, as a crash would. */
  #abandon(): void {
    if (this.#stop('detached')) this.#done()
  }

  async #drive(): Promise<void> {
    const { header } = this.#journal
    const { store, contracts } = this.#services
    await this.#deadlines.watch()
    // A child may be stored just after its parent's ending has cancelled the others.
    if (header.parent && !isAttemptLive(await parentOf(store, header), header.parent.attempt)) {
      return this.#conclude({ how: 'cancelled', reason: 'its parent ended' })
    }
    if (this.#over) return
    if (!this.#lease.slot) {
      this.#abandon()
      return this.#lease.release()
    }

    this.#request = await this.#lease.request()
    const { sent, agent_id } = this.#journal.state
    if (sent && !(sent.resumable && this.#agent)) {
      const message = 'The gateway restarted while the agent was working.'
      return this.#conclude(failed('interrupted', 'interrupted', message))
    }
    if (!this.#agent) {
      const message = `Agent "${agent_id}" is no longer configured.`
      return this.#conclude(failed('rejected', 'tool_unavailable', message))
    }
    if (!sent) return this.#dispatch(this.#agent, this.#request)

    const pinned = await contracts.find(sent.contract)
    const asked = await questionsAsked(store, this.#journal)
    this.#begin(this.#agent, pinned)?.reattach(asked)
    this.#asked()
    this.#signalled(this.#signals)
  }

  async #dispatch(agent: Agent, request: RunRequest): Promise<void> {
    const problem = await this.#prepare(agent)
    if (this.#over) return
    if (problem !== undefined) {
      const message = `Agent "${agent.id}" cannot be reached, or gave no usable contract.`
      return this.#conclude(failed('unsent', 'agent_unreachable', message, { raw: problem }))
    }
    const { header, state } = this.#journal
    const pinned = agent.current
    const failure = pinned?.contract.refuse(header.action, request.input)
    if (failure) {
      const final = failure.code === 'invalid_payload' && state.fallbacks_used === 0
      return this.#conclude({ how: final ? 'final' : 'rejected', failure })
    }

    // Stored first: from here on a successor must assume that the attempt has started.
    const terms = termsOf(agent, pinned, this.#journal)
    await this.#journal.update({
      sent: { phase: 'sent', agent_seq: 0, reattached: 0, sent_at: Date.now(), ...terms },
    })
    this.#begin(agent, pinned)?.send()
  }

  /** Waits until the agent is ready and its contract is fresh. Gives the reason if it is not. */
  async #prepare(agent: Agent): Promise<string | undefined> {
    try {
      await agent.backend.ready?.()
    } catch (error) {
      return messageOf(error)
    }
    if (!agent.current && agent.health !== 'up') {
      await agent.refresh()
      return agent.current ? undefined : agent.problem
    }
    if (agent.health !== 'up' && !agent.settings.contract) {
      // It may be back with a new contract. If it hangs instead, the attempt will show that.
      await within(this.#services.settings.handshake_timeout_ms, agent.refresh())
    }
    return undefined
  }

  #begin(agent: Agent, pinned: Pinned | undefined): Attempt | undefined {
    if (this.#over) return undefined
    const { header, state } = this.#journal
    this.#working = true
    this.#span = startSpan(
      `attempt ${agent.id}/${header.action}`,
      'CLIENT',
      this.#request!.injected.traceparent,
      { paperclip_id: header.id, 'paperclip.attempt': state.attempt },
    )
    return (this.#attempt = new Attempt({
      services: this.#services,
      journal: this.#journal,
      agent,
      pinned,
      request: () => this.#agentRequest(agent),
      asked: () => this.#asked(),
      ended: (outcome, working) => {
        this.#working = working
        this.#conclude(outcome)
      },
    }))
  }

  #asked(): void {
    this.#deadlines.watchQuestion()
    if (!this.#over) void this.#courier.replies.question(this.#journal)
  }

  #agentRequest(agent: Agent): AgentRequestPayload {
    const { input, context, injected } = this.#request!
    const { header, state } = this.#journal
    const { id: paperclip_id, action, user: user_id } = header
    const { attempt, due_at } = state
    const scope = {
      paperclip_id,
      user_id,
      agent_id: agent.id,
      action,
      attempt,
      created_at: header.created_at,
    }
    const fresh = {
      scope_token: this.#services.tokens.sign(scope, agent.settings.scope_secret),
      gateway_url: this.#services.gatewayUrl() ?? injected.gateway_url,
      traceparent: this.#span!.traceparent,
    }
    return {
      agent_id: agent.id,
      action,
      input,
      context: { ...context, ...injected, ...fresh },
      paperclip_id,
      attempt,
      meta: {
        timeout_ms: Math.max(1, due_at - Date.now()),
        ...(header.priority !== 'normal' && { priority: header.priority }),
      },
    }
  }

  #signalled(signals: Signals): void {
    const { cancel, answer } = (this.#signals = signals)
    if (cancel) return this.#conclude({ how: 'cancelled', reason: cancel.reason })
    if (this.#over || !this.#attempt || answer?.attempt !== this.#journal.state.attempt) return
    if (answer.seq === this.#relayed) return
    this.#relayed = answer.seq
    // A refused write means that the lease is void; the next holder relays the answer.
    this.#relay(answer).catch(() => {})
  }

  /** Records an answer if that is still to do, and delivers it. An agent ignores a repeat. */
  async #relay(answer: AnswerSignal): Promise<void> {
    const journal = this.#journal
    if (journal.state.sent?.question?.seq === answer.seq) {
      const { question_id, value } = answer
      const written = journal.write(
        'answered',
        { question_id, value },
        {
          status: 'running',
          answered: answer.seq,
          pauses: pausesOf(journal.state, Date.now()),
          ...journal.sentWith({ phase: 'started', question: undefined }),
        },
      )
      this.#deadlines.watchQuestion()
      await Promise.all([written, this.#deadlines.watch()])
    }
    await this.#courier.answer(this.#agent!, journal.header, answer, () => !this.#over)
  }

  #conclude(outcome: Outcome): void {
    const code =
      outcome.how === 'completed' || outcome.how === 'cancelled' ? undefined : outcome.failure.code
    if (!this.#stop(code)) return
    const ended = { outcome, working: this.#working, agent: this.#agent, request: this.#request }
    new Conclusion(this.#services, this.#courier, this.#lease, this.#journal, ended)
      .write()
      .catch((err: unknown) => {
        const paperclip_id = this.#journal.header.id
        this.#services.log.warn({ paperclip_id, err }, 'run left to its next holder')
      })
      .finally(this.#done)
  }

  /** Returns false if it had stopped already. */
  #stop(code: string | undefined): boolean {
    if (this.#over) return false
    this.#over = true
    this.#deadlines.stop()
    this.#attempt?.stop()
    this.#journal.flush()
    this.#span?.end(code)
    if (this.#agent) this.#agent.users--
    return true
  }
}
