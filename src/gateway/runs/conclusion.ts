import { GRACE_MS } from '../../protocol/limits.js'
import type { Failure, JsonObject, ResultPayload } from '../../protocol/messages.js'
import type { Agent } from '../agents/agent.js'
import { cachedResult, cacheKey } from './cache.js'
import { pausesOf } from './clock.js'
import type { Pinned } from '../agents/contracts.js'
import type { Courier } from './courier.js'
import type { Journal } from './journal.js'
import { throughOutage } from './outage.js'
import type { Cancelled, Completed, Failed, Outcome } from './outcome.js'
import { afterFailure } from './retry-policy.js'
import type { RunRequest, RunState } from './run.js'
import { redactScopeTokens } from './scope-tokens.js'
import type { Services } from './services.js'
import { CACHE } from '../agents/settings.js'
import type { Lease, Debt } from '../stores/wide-store.js'
import { cancelTracebackId, trace } from './traceback.js'

export interface Ended {
  outcome: Outcome
  /** Whether the agent may still be working on the attempt. */
  working: boolean
  agent?: Agent
  /** Absent only if no attempt was prepared, in which case nothing can follow. */
  request?: RunRequest
}

/** Writes what follows from an attempt's outcome: the run's ending, a retry or a fallback. */
export class Conclusion {
  constructor(
    private readonly services: Services,
    private readonly courier: Courier,
    private readonly lease: Lease,
    private readonly journal: Journal,
    private readonly ended: Ended,
  ) {}

  /** Gives up the lease, and resolves when all that it wrote is durable. */
  async write(): Promise<void> {
    const { outcome } = this.ended
    if (outcome.how === 'completed') return this.#complete(outcome)
    if (outcome.how === 'cancelled') return this.#end('cancelled', { reason: outcome.reason })

    const { header, state } = this.journal
    const failure = trace(this.services.log, outcome.failure, outcome.raw, {
      paperclip_id: header.id,
      agent_id: state.agent_id,
      attempt: state.attempt,
    })
    if (await this.#tryAgain(outcome, failure)) return
    return this.#end('failed', failure, { metadata: this.#debugInfo(outcome.raw) })
  }

  async #complete({ data, status, metadata: theirs = {}, raw }: Completed): Promise<void> {
    const { header, state } = this.journal
    const { agent, request } = this.ended
    const { served_by, debug_info, ...kept } = theirs
    const pinned = await this.#pinned()
    const onBackup = state.fallbacks_used > 0
    const metadata = {
      ...kept,
      agent_version:
        state.sent?.agent_version ?? pinned?.contract.json.version ?? kept.agent_version,
      ...this.#runMetadata(onBackup ? state.agent_id : undefined),
      ...this.#debugInfo(raw),
    }
    const cache_key = onBackup ? undefined : cacheKey(agent!, pinned, header, request!)
    return this.#end('completed', { data, status, metadata }, { cache_key })
  }

  async #pinned(): Promise<Pinned | undefined> {
    const digest = this.journal.state.sent?.contract
    const current = this.ended.agent?.current
    if (digest === current?.digest) return current
    const wanted = (): boolean => !this.services.stopping
    return throughOutage(() => this.services.contracts.find(digest), wanted)
  }

  /** Returns false if the run has nothing left to try. */
  async #tryAgain(outcome: Failed, failure: Failure): Promise<boolean> {
    const { header, state } = this.journal
    const { agent, request } = this.ended
    const first = this.services.agents.serving(header.agent_id)
    if (!first || !request) return false

    const onBackup = state.fallbacks_used > 0
    // The first agent's contract speaks for the action, wherever that contract is known.
    const idempotent =
      onBackup && (first.current || first.settings.idempotent !== undefined)
        ? first.isIdempotent(header.action)
        : (state.sent?.idempotent ?? agent?.isIdempotent(header.action) ?? false)
    const { retry, fallback } = first.settings
    const situation = { attempt: state.attempt, idempotent, onBackup, retry, jitter: Math.random() }
    const next = afterFailure(outcome, situation)
    if (next.step === 'end') return false
    // An agent that asks for more time than the run has left is not waited for.
    if (
      next.step === 'retry' &&
      Date.now() + (outcome.retry_after_ms ?? -Infinity) < state.due_at
    ) {
      return this.#queue(first.id, next.delay_ms, failure, 0)
    }

    for (let used = state.fallbacks_used + 1; used <= fallback.length; used++) {
      const name = fallback[used - 1]!
      if (name !== CACHE) {
        if (this.#canBackUp(name, request)) return this.#queue(name, 0, failure, used)
        continue
      }
      const found = cachedResult(this.services.store, first, header, request)
      const hit = await found.catch(() => undefined)
      if (hit) return this.#serveCached(hit, failure, used)
    }
    return false
  }

  #canBackUp(name: string, { input }: RunRequest): boolean {
    const { action, scopes } = this.journal.header
    const backup = this.services.agents.serving(name)
    const scope = backup?.settings.requires_scope
    if (!backup || (scope !== undefined && !scopes.includes(scope))) return false
    return !backup.current?.contract.refuse(action, input)
  }

  async #queue(agent_id: string, delay_ms: number, failure: Failure, used: number): Promise<true> {
    const written = this.#retrying(agent_id, delay_ms, failure, used)
    this.lease.release()
    await written
    return true
  }

  async #serveCached(hit: ResultPayload, failure: Failure, used: number): Promise<true> {
    const { debug_info, ...kept } = hit.metadata
    const metadata = { ...kept, ...this.#runMetadata(CACHE), ...this.#debugInfo(null) }
    await Promise.all([
      this.#retrying(CACHE, 0, failure, used),
      this.#end('completed', { ...hit, metadata }),
    ])
    return true
  }

  #retrying(agent_id: string, delay_ms: number, failure: Failure, used: number): Promise<void> {
    const { state } = this.journal
    const attempt = state.attempt + 1
    this.services.observer.retried(state.agent_id)
    return this.#leaveAttempt(
      'retrying',
      { attempt, agent_id, delay_ms, failure },
      failure.traceback_id,
      {
        status: 'queued',
        attempt,
        agent_id,
        fallbacks_used: used,
        not_before: Date.now() + delay_ms,
      },
    )
  }

  async #end(
    status: 'completed' | 'failed' | 'cancelled',
    payload: object,
    change?: Partial<RunState>,
  ): Promise<void> {
    const ended_at = Date.now()
    const { id: paperclip_id, agent_id, action } = this.journal.header
    const traceback_id =
      status === 'cancelled'
        ? cancelTracebackId(paperclip_id, ended_at)
        : (payload as Partial<Failure>).traceback_id
    await this.#leaveAttempt(status, payload, traceback_id, { status, ended_at, ...change })

    const { header, state } = this.journal
    const duration_ms = ended_at - header.created_at
    this.services.observer.ended(this.journal)
    this.services.log.info(
      { paperclip_id, agent_id, action, status, attempt: state.attempt, duration_ms, traceback_id },
      'run ended',
    )
  }

  /** Writes the event that closes the attempt, together with whatever the attempt is owed. */
  async #leaveAttempt(
    event: string,
    payload: object,
    traceback_id: string | undefined,
    change: Partial<RunState>,
  ): Promise<void> {
    const debt = this.#debt(change.ended_at !== undefined)
    const pauses = pausesOf(this.journal.state, Date.now())
    const { agent_id, sent, past: before = [] } = this.journal.state
    const past = [...before, { agent_id, handshake_ms: sent?.handshake_ms, traceback_id }]
    await this.journal.write(event, payload, { pauses, past, sent: undefined, ...change }, debt)
    if (!debt) return
    void this.courier.pay(debt, this.ended.agent).then((paid) => paid && this.lease.settled(debt))
  }

  #debt(ending: boolean): Debt | undefined {
    const { header, state } = this.journal
    const { outcome, working, agent } = this.ended
    const cancel = state.sent !== undefined && working
    const children = state.sent !== undefined && agent?.settings.may_call.length !== 0
    const reply = ending && header.reply !== undefined
    if (!(cancel || children || reply)) return undefined
    const reason = 'failure' in outcome ? outcome.failure.code : (outcome as Cancelled).reason
    return {
      id: header.id,
      created_at: header.created_at,
      attempt: state.attempt,
      agent_id: state.agent_id,
      action: header.action,
      user: header.user,
      cancel: cancel ? { reason } : undefined,
      children,
      reply: reply || undefined,
      until: Date.now() + GRACE_MS,
    }
  }

  #runMetadata(served_by: string | undefined): JsonObject {
    const { id, created_at } = this.journal.header
    return { execution_time_ms: Date.now() - created_at, paperclip_id: id, served_by }
  }

  #debugInfo(raw: unknown): JsonObject | undefined {
    if (this.ended.request?.context.debug !== true) return undefined
    const { header, state } = this.journal
    const now = Date.now()
    const sentAt = state.sent?.sent_at ?? now
    const timing_breakdown = {
      waiting_ms: sentAt - header.created_at,
      handshake_ms: state.sent?.handshake_ms ?? 0,
      agent_ms: now - sentAt,
      total_ms: now - header.created_at,
    }
    const shown: unknown = JSON.parse(redactScopeTokens(JSON.stringify(raw ?? null)))
    return { debug_info: { raw_downstream_response: shown, timing_breakdown } }
  }
}
