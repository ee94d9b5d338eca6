import { messageOf } from '../../protocol/failures.js'
import type { AgentRequestPayload } from '../../protocol/messages.js'
import type { Agent } from './agent.js'
import { Attempt, termsOf } from './attempt.js'
import { Conclusion } from './conclusion.js'
import type { Courier } from './courier.js'
import { Journal } from './journal.js'
import { failed, type Outcome } from './outcome.js'
import type { RunRequest, Signals } from './run.js'
import type { Services } from './services.js'
import type { Claim } from './store.js'
import { within } from './within.js'

/** Takes one claim from start to finish: at most one attempt, and what follows from it. */
export class Driver {
  readonly #services: Services
  readonly #courier: Courier
  readonly #claim: Claim
  readonly #journal: Journal
  readonly #done: () => void
  #agent?: Agent
  #request?: RunRequest
  #attempt?: Attempt
  #deadline?: NodeJS.Timeout
  /** Whether the agent may have received the attempt. */
  #working: boolean
  #over = false

  constructor(services: Services, courier: Courier, claim: Claim, done: () => void) {
    this.#services = services
    this.#courier = courier
    this.#claim = claim
    this.#journal = new Journal(claim)
    this.#working = claim.run.state.sent !== undefined
    this.#done = done
  }

  start(): void {
    this.#agent = this.#services.agents.serving(this.#journal.state.agent_id)
    if (this.#agent) this.#agent.users++
    this.#claim.onSignal = (signals) => this.#signalled(signals)
    this.#claim.onLost = () => this.abandon()
    this.#signalled(this.#claim.run.signals)
    this.#drive().catch((raw: unknown) => {
      this.#conclude(
        failed('final', 'internal', 'The gateway could not carry on the run.', { raw }),
      )
    })
  }

  /** Lets go without writing, as a crash would. Whoever claims the run next carries on. */
  abandon(): void {
    if (this.#stop()) this.#done()
  }

  async #drive(): Promise<void> {
    this.#watchDeadline()
    if (this.#over) return
    if (!this.#claim.slot) {
      this.abandon()
      return this.#claim.release()
    }

    this.#request = await this.#claim.request()
    const { header, state } = this.#journal
    const agent = this.#agent
    if (state.sent) {
      const message = 'The gateway restarted while the agent was working.'
      return this.#conclude(failed('interrupted', 'interrupted', message))
    }
    if (!agent) {
      const message = `Agent "${state.agent_id}" is no longer configured.`
      return this.#conclude(failed('rejected', 'tool_unavailable', message))
    }

    const problem = await this.#prepare(agent)
    if (this.#over) return
    if (problem !== undefined) {
      const message = `Agent "${agent.id}" cannot be reached, or gave no usable contract.`
      return this.#conclude(failed('unsent', 'agent_unreachable', message, { raw: problem }))
    }
    const pinned = agent.current
    const failure = pinned?.contract.refuse(header.action, this.#request.input)
    if (failure) {
      const final = failure.code === 'invalid_payload' && state.fallbacks_used === 0
      return this.#conclude({ how: final ? 'final' : 'rejected', failure })
    }

    // Stored first: from here on a successor must assume that the attempt has started.
    const terms = termsOf(agent, pinned, this.#journal)
    await this.#journal.update({
      sent: { ...terms, phase: 'sent', agent_seq: 0, reattached: 0, sent_at: Date.now() },
    })
    if (this.#over) return
    this.#working = true
    this.#attempt = new Attempt({
      services: this.#services,
      journal: this.#journal,
      agent,
      pinned,
      request: () => this.#agentRequest(agent, this.#request!),
      ended: (outcome, working) => {
        this.#working = working
        this.#conclude(outcome)
      },
    })
    this.#attempt.start()
  }

  /** Waits until the agent is ready and its contract is fresh. Gives the reason if it is not. */
  async #prepare(agent: Agent): Promise<string | undefined> {
    try {
      await agent.backend.ready?.()
    } catch (error) {
      return messageOf(error)
    }
    if (!agent.current) {
      await agent.refresh()
      return agent.current ? undefined : agent.problem
    }
    if (agent.health !== 'up' && !agent.settings.contract) {
      // It may be back with a new contract. If it hangs instead, the attempt will show that.
      await within(this.#services.settings.handshake_timeout_ms, agent.refresh())
    }
    return undefined
  }

  #agentRequest(agent: Agent, { input, context, injected }: RunRequest): AgentRequestPayload {
    const { id: paperclip_id, action, user: user_id } = this.#journal.header
    const { attempt, due_at } = this.#journal.state
    const scope = { paperclip_id, user_id, agent_id: agent.id, action, attempt }
    const scope_token = this.#services.tokens.sign(scope, agent.settings.scope_secret)
    const gateway_url = this.#services.gatewayUrl() ?? injected.gateway_url
    return {
      agent_id: agent.id,
      action,
      input,
      context: { ...context, ...injected, gateway_url, scope_token },
      paperclip_id,
      attempt,
      meta: { timeout_ms: Math.max(1, due_at - Date.now()) },
    }
  }

  #signalled({ cancel }: Signals): void {
    if (cancel) this.#conclude({ how: 'cancelled', reason: cancel.reason })
  }

  #watchDeadline(): void {
    if (this.#over) return
    const left = this.#journal.state.due_at - Date.now()
    if (left > 0) {
      this.#deadline = setTimeout(() => this.#watchDeadline(), left)
      return
    }
    const message = `The run did not end within its ${this.#journal.header.timeout_ms} ms.`
    this.#conclude(failed('final', 'timeout', message))
  }

  #conclude(outcome: Outcome): void {
    if (!this.#stop()) return
    const ended = { outcome, working: this.#working, agent: this.#agent, request: this.#request }
    new Conclusion(this.#services, this.#courier, this.#claim, this.#journal, ended)
      .write()
      .catch((err: unknown) => {
        const paperclip_id = this.#journal.header.id
        this.#services.log.warn({ paperclip_id, err }, 'run left to its next holder')
      })
      .finally(this.#done)
  }

  /** Returns false if it had stopped already. */
  #stop(): boolean {
    if (this.#over) return false
    this.#over = true
    clearTimeout(this.#deadline)
    this.#attempt?.stop()
    if (this.#agent) this.#agent.users--
    return true
  }
}
