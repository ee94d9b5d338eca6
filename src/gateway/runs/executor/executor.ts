/** Holds one lease: feeds the machine, commits each transition, and performs its effects. */
import { addUsage } from '../../../protocol/fold.js'
import type { Question, Usage, UsageEvent } from '../../../protocol/messages.js'
import { startSpan, type TraceSpan } from '../../../protocol/tracing.js'
import type { Agent } from '../../agents/agent.js'
import type { AgentRegistry } from '../../agents/registry.js'
import type { ByteBudget } from '../../budget/budget.js'
import type { Log } from '../../log.js'
import { throughOutage } from '../../retry.js'
import type { ConversationStore } from '../../stores/conversation-store.js'
import type { FileStore } from '../../stores/file-store.js'
import type { Lease, OutboxMessage, RunStore } from '../../stores/store.js'
import { readChildNews } from '../child-questions.js'
import { readClock } from '../clock.js'
import { withHistory } from '../conversations/history.js'
import { canHandOver, initialState, transition } from '../machine/machine.js'
import type { Effect, Input, State, Timer, World } from '../machine/types.js'
import type { Observer } from '../observer.js'
import { hasEnded } from '../run.js'
import type { ScopeTokens } from '../scope-tokens.js'
import type { RunSettings } from '../settings.js'
import { logFailure, newTracebackId } from '../traceback.js'
import { AgentConnection } from './agent-connection.js'
import { agentRequest } from './agent-request.js'
import { DurableConnection } from './durable-connection.js'
import { JournalWriter } from './journal-writer.js'
import { Payloads } from './payloads.js'
import {
  check,
  questionsAsked,
  readAnswer,
  readEarlierSteps,
  readFallbacks,
  readShownQuestion,
  termsOf,
  whyUnready,
} from './readings.js'
import { textToRestate } from './restating.js'

/** Node runs a longer timer at once. The machine sets a timer again if it fires early. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

export interface ExecutorParts {
  runs: RunStore
  conversations: ConversationStore
  files: FileStore
  budget: ByteBudget
  agents: AgentRegistry
  tokens: ScopeTokens
  settings: RunSettings
  log: Log
  observer: Observer
  webhooks: World['webhooks']
  sendUnstored(message: OutboxMessage): void
  /** Where agents reach this gateway, once that is known. */
  gatewayUrl(): string | undefined
}

export class Executor implements World {
  agent?: Agent
  readonly settings: RunSettings
  readonly #parts: ExecutorParts
  readonly #lease: Lease
  readonly #writer: JournalWriter
  readonly #payloads: Payloads
  readonly #onDone: () => void
  readonly #timers: Partial<Record<Timer, NodeJS.Timeout>> = {}
  #state: State
  #connection?: AgentConnection
  #durable?: DurableConnection
  #backlogged = false
  #span?: TraceSpan
  /** What has been reported under that span. */
  #usage?: Usage

  /** `onDone` is called once the lease is over and its last commit has settled. */
  constructor(parts: ExecutorParts, lease: Lease, onDone: () => void) {
    this.settings = parts.settings
    this.#parts = parts
    this.#lease = lease
    this.#onDone = onDone
    this.#state = initialState(lease.run, lease.slot)
    this.#writer = new JournalWriter(lease, (full) => {
      this.#backlogged = full
      this.#pauseIfNeeded()
    })
    this.#payloads = new Payloads(parts.budget, lease, this.#writer, () => this.#pauseIfNeeded())
    this.#use(parts.agents.serving(lease.run.state.agent_id, lease.run.state.sent?.backend))
  }

  get canHandOver(): boolean {
    return canHandOver(this.#state)
  }

  start(): void {
    const lease = this.#lease
    lease.onSignal = (signals) => this.feed({ type: 'signalled', signals })
    lease.onLost = () => this.feed({ type: 'lease_lost' })
    lease.onCallback = (attempt, callback) => {
      if (attempt === this.#state.run.attempt) this.#connection?.calledBack(callback)
    }
    this.feed({ type: 'leased', signals: lease.run.signals })
  }

  readonly feed = (input: Input): void => {
    if (this.#state.stage === 'done') return
    let next
    try {
      next = transition(this.#state, input, Date.now(), this)
    } catch (error) {
      next = transition(this.#state, { type: 'fault', error }, Date.now(), this)
    }
    this.#state = next.state
    this.#writer.write(next)
    for (const effect of next.effects) this.#perform(effect)
    if (next.state.stage === 'done') this.#finish()
  }

  get webhooks(): World['webhooks'] {
    return this.#parts.webhooks
  }

  findAgent(id: string): Agent | undefined {
    return this.#parts.agents.serving(id)
  }

  random(): number {
    return Math.random()
  }

  newTracebackId(now: number): string {
    return newTracebackId(now)
  }

  #perform(effect: Effect): void {
    const { runs, agents, observer, log } = this.#parts
    const state = this.#state
    switch (effect.type) {
      case 'check':
        return this.#readStored(() => check(this.#parts, state, effect))
      case 'read_clock':
        return this.#read(async () => {
          const clock = await readClock(runs, { header: state.header, state: this.#state.run })
          return { type: 'clock_read', clock }
        })
      case 'prepare_attempt':
        return this.#read(() => this.#prepareAttempt(this.agent!))
      case 'prepare_reattach':
        return this.#read(() => this.#prepareReattach())
      case 'read_contract':
        return this.#read(() => this.#readContract(effect.version), this.#connection!.hold())
      case 'read_answer':
        return this.#read(() => readAnswer(runs, state, effect.answer))
      case 'read_child_question':
        return this.#read(async () => {
          const news = await readChildNews(runs, { header: state.header, state: state.run })
          return { type: 'child_question_read', news }
        })
      case 'read_text':
        return this.#readStored(async () => ({
          type: 'text_read',
          events: await textToRestate(runs, state, effect.without),
          question: await readShownQuestion(runs, state),
        }))
      case 'read_earlier_steps':
        return this.#readStored(() => readEarlierSteps(runs, state))
      case 'read_fallbacks':
        return this.#read(async () =>
          readFallbacks(
            this.#parts,
            agents,
            state,
            await this.#payloads.peekRequest(),
            effect.names,
          ),
        )
      case 'await_commit':
        return this.#read(() => this.#awaitCommit())
      case 'set_timer':
        return this.#setTimer(effect.timer, effect.at)
      case 'connect':
        return this.#connect(this.agent!, effect.reattach)
      case 'handshake_received':
        if (effect.first_after_ms !== undefined)
          observer.handshake(this.agent!.id, effect.first_after_ms)
        return this.#connection!.handshakeReceived(effect.resumable)
      case 'send_steps':
        this.#durable!.process_id = effect.process_id
        return void this.#durable!.sendSteps(runs, this.#parts.budget)
      case 'acknowledge': {
        const durable = this.#durable!
        // If the commit is refused, the lease is lost, and the connection with it.
        return void this.#writer.stored.then(
          () => durable.acknowledge(effect.seq),
          () => {},
        )
      }
      case 'ask_to_park':
        return this.#durable!.askToPark()
      case 'disconnect':
        return this.#disconnect(effect.finished)
      case 'send_unstored':
        return this.#parts.sendUnstored(effect.message)
      case 'refresh_agent':
        return void this.agent!.refresh()
      case 'report_usage':
        return this.#reportUsage(effect.usage)
      case 'mark_agent_down':
        return this.agent!.markDown(effect.problem)
      case 'log_failure': {
        const { failure, raw, agent_id, attempt } = effect
        return logFailure(log, failure, raw, { paperclip_id: state.header.id, agent_id, attempt })
      }
      case 'retried':
        return observer.retried(effect.agent_id)
      case 'release':
        return this.#lease.release()
      case 'stop':
        return this.#stop(effect.code)
    }
  }

  /** Feeds the machine what `read` gives, waiting out a store that is failing, and then calls `after`. */
  #read(read: () => Promise<Input>, after?: () => void): void {
    throughOutage(read, () => this.#state.stage !== 'done')
      .then((input) => {
        this.feed(input)
        after?.()
      })
      .catch((error: unknown) => this.feed({ type: 'fault', error }))
  }

  /** The same, once all that this lease has written can be read. */
  #readStored(read: () => Promise<Input>): void {
    const { stored } = this.#writer
    this.#read(() => stored.then(read, (): Input => ({ type: 'lease_lost' })))
  }

  async #prepareAttempt(agent: Agent): Promise<Input> {
    const problem = await whyUnready(agent, this.settings.handshake_timeout_ms)
    if (problem !== undefined) return { type: 'agent_unreachable', problem }
    const carried = await this.#readCarried()
    const request = await this.#payloads.loadRequest()
    const { header } = this.#state
    const pinned = agent.current
    const refusal = pinned?.contract.refuse(header.action, request.input)
    if (header.turn && !refusal) {
      const limits = {
        action: pinned?.contract.action(header.action),
        turns: agent.settings.history_turns,
        bytes: this.#parts.budget.largestMessage,
      }
      await this.#payloads.extendRequest((makeRoom) =>
        withHistory(this.#parts, header, request, limits, makeRoom),
      )
    }
    const terms = termsOf(agent, pinned, this.#state, request)
    return { type: 'attempt_prepared', terms, refusal, carried }
  }

  async #prepareReattach(): Promise<Input> {
    const { runs, agents } = this.#parts
    const state = this.#state
    const { contract, backend } = state.run.sent!
    const agent = (await agents.recall(state.run.agent_id, backend)) ?? this.agent!
    if (this.#state.stage !== 'done') this.#use(agent)
    const pinned = await agents.contracts.find(contract)
    const asked = await questionsAsked(runs, state)
    const carried = await this.#readCarried()
    const request = await this.#payloads.loadRequest()
    return {
      type: 'reattach_prepared',
      terms: termsOf(agent, pinned, state, request),
      asked,
      carried,
    }
  }

  /** The question that a durable run must show again once its attempt has started. */
  #readCarried(): Promise<Question | undefined> | undefined {
    if (!this.#state.run.steps) return undefined
    return this.#writer.stored.then(
      () => readShownQuestion(this.#parts.runs, this.#state),
      () => undefined,
    )
  }

  async #readContract(version: string): Promise<Input> {
    const agent = this.agent!
    if (agent.current?.contract.json.version !== version) await agent.refresh()
    const pinned = agent.current ?? this.#state.terms.pinned
    return {
      type: 'contract_read',
      terms: termsOf(agent, pinned, this.#state, await this.#payloads.peekRequest()),
    }
  }

  /** The request is read again for a reattachment, since a live run does not keep it in memory. */
  async #awaitCommit(): Promise<Input> {
    const { stored } = this.#writer
    await this.#payloads.loadRequest()
    return stored.then<Input, Input>(
      () => ({ type: 'committed' }),
      () => ({ type: 'lease_lost' }),
    )
  }

  #connect(agent: Agent, reattach: boolean): void {
    const { header, run } = this.#state
    const { id: paperclip_id, user: user_id, action, created_at } = header
    const stored = this.#payloads.takeRequest()
    this.#span ??= startSpan(
      `attempt ${agent.id}/${action}`,
      'CLIENT',
      stored.injected.traceparent,
      {
        paperclip_id,
        'paperclip.attempt': run.attempt,
        'gen_ai.conversation.id': header.turn?.conversation_id,
      },
    )
    const scope = {
      paperclip_id,
      user_id,
      agent_id: agent.id,
      action,
      attempt: run.attempt,
      created_at,
    }
    const fresh = {
      scope_token: this.#parts.tokens.sign(scope, agent.settings.scope_secret),
      gateway_url: this.#parts.gatewayUrl() ?? stored.injected.gateway_url,
      traceparent: this.#span.traceparent,
    }
    this.#durable = run.sent!.durable && new DurableConnection(agent.backend, this.#state)
    const request = agentRequest(this.#state, stored, fresh, reattach, this.#durable?.inRequest)
    const handshakeMs = agent.settings.handshake_timeout_ms ?? this.settings.handshake_timeout_ms
    this.#connection = new AgentConnection(
      agent.backend,
      request,
      reattach ? undefined : handshakeMs,
      this.feed,
      this.#payloads,
    )
    if (this.#backlogged) this.#pauseIfNeeded()
  }

  #reportUsage(usage: UsageEvent): void {
    const { agent_id } = this.#state.run
    this.#parts.observer.used(agent_id, usage)
    this.#usage = addUsage(this.#usage, usage)
    this.#span?.setAttributes({
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': agent_id,
      'gen_ai.response.model': usage.model,
      'gen_ai.usage.input_tokens': this.#usage.input_tokens,
      'gen_ai.usage.output_tokens': this.#usage.output_tokens,
    })
  }

  #pauseIfNeeded(): void {
    this.#connection?.setPaused(this.#backlogged || this.#payloads.waiting)
  }

  #disconnect(finished: boolean): void {
    const connection = this.#connection
    if (this.#durable) this.#durable.open = false
    this.#connection = this.#durable = undefined
    connection?.close(finished)
    if (connection) this.#payloads.disconnected()
  }

  #setTimer(timer: Timer, at: number): void {
    clearTimeout(this.#timers[timer])
    const ms = Math.min(Math.max(at - Date.now(), 0), LONGEST_TIMER_MS)
    this.#timers[timer] = setTimeout(this.feed, ms, { type: 'timer', timer })
  }

  #stop(code: string | undefined): void {
    for (const timer of Object.values(this.#timers)) clearTimeout(timer)
    this.#disconnect(false)
    this.#writer.flush()
    this.#span?.end(code)
    this.#span = undefined
    this.#payloads.drop()
  }

  /** A back end that a reload has replaced stays open for as long as it is in use. */
  #use(agent: Agent | undefined): void {
    if (this.agent) this.agent.users--
    if (agent) agent.users++
    this.agent = agent
  }

  #finish(): void {
    this.#payloads.close()
    const { header, run } = this.#state
    const { log, observer } = this.#parts
    const stored = (): void => {
      if (hasEnded({ state: run })) observer.ended({ header, state: run })
      done()
    }
    const lost = (err: unknown): void => {
      log.warn({ paperclip_id: header.id, err }, 'run left to its next holder')
      done()
    }
    const done = (): void => {
      if (this.agent) this.agent.users--
      this.#onDone()
    }
    this.#writer.stored.then(stored, lost)
  }
}
