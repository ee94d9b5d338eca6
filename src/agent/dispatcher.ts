import type { CompiledContract } from '../protocol/compiled-contract.js'
import { failure } from '../protocol/failures.js'
import { check } from '../protocol/issues.js'
import { clip, describeDetails, isObject } from '../protocol/json.js'
import { GRACE_MS } from '../protocol/limits.js'
import { envelope, readVersion, type Failure, type JsonObject } from '../protocol/messages.js'
import type { Action } from './action.js'
import { reportFailure } from './agent-error.js'
import { Attempt } from './attempt.js'
import { EndedBacklogs } from './backlog.js'
import type { Connection } from './connection.js'
import { DurableConnections } from './durable/connections.js'
import type { UnsentTotal } from './event-writer.js'
import type { Reply } from './questions.js'
import { invalid, type Receipt } from './receipt.js'
import { isSameRun, RecentKeys } from './recent-keys.js'
import { address, keyOf, replyAddress, request, type Address, type Request } from './request.js'
import { createdAtOf, refuseToken } from './scope.js'
import type { Settings } from './settings.js'

const MIB = 1024 * 1024
/** A token lives 15 minutes, and a gateway may sign one for a while after its attempt has ended. */
const TOKEN_MEMORY_MS = 15 * 60_000 + 2 * GRACE_MS

/** Takes the gateway's messages from any transport, and keeps the attempts that they concern. */
export class Dispatcher {
  readonly settings: Settings
  readonly #contract: CompiledContract
  readonly #actions: ReadonlyMap<string, Action>
  readonly #live = new Map<string, Attempt>()
  readonly #durable = new DurableConnections()
  readonly #unsent: UnsentTotal = { bytes: 0 }
  readonly #ended: RecentKeys
  readonly #cancelledEarly: RecentKeys
  // Kept apart, so that endings which a gateway has had cannot evict one that it has not.
  readonly #backlogs = { sent: new EndedBacklogs(32 * MIB), unsent: new EndedBacklogs(256 * MIB) }
  /** Interrupted attempts whose gateway will come to reattach, and does not know until then. */
  readonly #unreported = new Set<string>()

  constructor(contract: CompiledContract, actions: Map<string, Action>, settings: Settings) {
    this.settings = settings
    this.#contract = contract
    this.#actions = actions
    const keepMs = settings.scopeSecret === undefined ? 0 : TOKEN_MEMORY_MS
    this.#ended = new RecentKeys(50_000, keepMs)
    this.#cancelledEarly = new RecentKeys(10_000, keepMs)
  }

  receive(message: unknown, connection: Connection): Receipt {
    if (!isObject(message) || !isObject(message.payload)) {
      return invalid('Send one envelope: an object with "version", "type" and "payload".')
    }
    const { version, type, payload } = message
    if (readVersion(version) !== '1.2') {
      const error = `Of the protocol's versions, 1.0 and 1.2, this agent speaks 1.2. It was sent ${quote(version)}.`
      const failed = failure('unsupported_version', error)
      if (type === 'request') return this.reject(payload, failed, connection)
      return { type: 'refused', failure: failed }
    }
    if (type === 'request') return this.#request(payload, connection)
    if (type === 'describe') {
      const contract = { ...this.#contract.json, resumable: this.#resumes(connection) }
      return { type: 'contract', line: `${JSON.stringify(envelope('contract', contract))}\n` }
    }
    if (type === 'cancel' || type === 'answer' || type === 'question_closed') {
      return this.#deliver(type, payload, connection)
    }
    if (type === 'steps' || type === 'stored' || type === 'park') {
      return this.#durable.receive(type, payload)
    }
    return invalid(`An agent takes request, cancel, answer and describe, not ${quote(type)}.`)
  }

  /** Answers a request, however malformed, with a `rejected` handshake. */
  reject(payload: JsonObject, failed: Failure, connection: Connection): Receipt {
    connection.end(this.#handshake(replyAddress(payload), failed))
    return { type: 'stream' }
  }

  /** Aborts the attempts that are under way. */
  abandonAll(reason: string, { spareDurable = false } = {}): void {
    for (const attempt of this.#live.values()) {
      if (!(spareDurable && attempt.pass)) attempt.abandon(reason)
    }
  }

  /** Has each durable attempt park once its running steps have ended. Gives their keys. */
  windDown(): string[] {
    const durable = [...this.#live].filter(([, attempt]) => attempt.pass)
    for (const [, attempt] of durable) attempt.windDown()
    return durable.map(([key]) => key)
  }

  /** The keys of the attempts that are under way, or whose ending no gateway has fetched. */
  unfinished(): string[] {
    return [...this.#live.keys(), ...this.#backlogs.unsent.keys()].filter((key) =>
      this.isUnfinished(key),
    )
  }

  isUnfinished(key: string): boolean {
    return this.#live.has(key) || this.#backlogs.unsent.get(key)?.fetched === false
  }

  /** Aborts these attempts, in such a way that they end as `interrupted`, unless they can park. */
  interrupt(keys: string[], reason: string): void {
    for (const key of keys) {
      const attempt = this.#live.get(key)
      attempt?.pass?.parking.parkUnlessRunning()
      if (attempt?.ended) {
        if (this.isUnfinished(key)) this.#unreported.add(key)
        continue
      }
      if (attempt?.stream.backlog && attempt.stream.connected) this.#unreported.add(key)
      attempt?.interrupt(reason)
    }
  }

  /** Whether a gateway has yet to learn of an interruption. */
  get awaitsGateway(): boolean {
    return this.#unreported.size > 0
  }

  stopAwaitingGateway(): void {
    this.#unreported.clear()
  }

  #markFetched(key: string, createdAt: number | undefined): void {
    this.#unreported.delete(key)
    const backlog = this.#backlogs.unsent.get(key, createdAt)
    if (backlog) backlog.fetched = true
  }

  /** The live attempt with this key, unless it is at another run that has had the same id. */
  #liveOf(key: string, createdAt: number | undefined): Attempt | undefined {
    const live = this.#live.get(key)
    return live && isSameRun(live.createdAt, createdAt) ? live : undefined
  }

  #resumes({ replaceable = false }: Connection): boolean {
    return replaceable && this.#contract.json.resumable !== false
  }

  #refuseToken(token: unknown, scope: JsonObject, { standIn }: Connection): Failure | undefined {
    const secret = this.settings.scopeSecret
    return secret === undefined || standIn ? undefined : refuseToken(token, secret, scope)
  }

  #request(payload: JsonObject, connection: Connection): Receipt {
    const checked = check(request, payload)
    if (checked.details) {
      const error = `${describeDetails('payload', checked.details)}.`
      return this.reject(payload, failure('invalid_request', error, checked), connection)
    }
    const { value } = checked
    const { paperclip_id: id, attempt: number, context } = value
    const { agent_id = this.#contract.json.agent_id } = value
    const key = keyOf(value)
    const reject = (failed: Failure) => this.reject(value, failed, connection)

    const scope = { paperclip_id: id, attempt: number, agent_id, action: value.action }
    const unauthorized = this.#refuseToken(context.scope_token, scope, connection)
    if (unauthorized) return reject(unauthorized)
    if (value.resume_after !== undefined) return this.#resume(value, value.resume_after, connection)

    const createdAt = createdAtOf(context.scope_token)
    const holder = this.#live.get(key)
    // The id has gone to a later run, so the earlier one was deleted, and its cancel is late or lost.
    if (holder && (createdAt ?? -Infinity) > (holder.createdAt ?? Infinity)) {
      holder.interrupt('The run was deleted.')
    }
    const live = this.#live.get(key)
    // On a shared connection, a refusal of the repeat would read as the end of the original.
    if (live && connection.shared) return { type: 'stream' }
    if (live || this.#ended.has(key, createdAt)) {
      const error = `This agent has already had attempt ${number} of ${id}. Use a new paperclip_id.`
      return reject(failure('conflict', error))
    }
    for (const backlogs of Object.values(this.#backlogs)) backlogs.delete(key)

    const action = this.#actions.get(value.action)
    let input: unknown
    let failed: Failure | undefined
    if (this.#cancelledEarly.has(key, createdAt)) {
      failed = failure('cancelled', 'The run was cancelled before it began.', { retryable: false })
    } else if (connection.closing) {
      failed = failure('overloaded', 'The agent is stopping, and takes no new work. Try again.')
    } else if (action && action.durable !== (value.durable !== undefined)) {
      return reject(durableMismatch(action))
    } else if (action) {
      try {
        input = action.input(value.input)
      } catch (error) {
        failed = reportFailure(error, id, action.name)
      }
    }
    if (failed || !action) {
      // A gateway sends a durable request again under the same attempt.
      if (!value.durable) this.#ended.add(key, createdAt)
      return reject(failed ?? this.#contract.refuse(value.action, value.input)!)
    }

    const attempt: Attempt = new Attempt({
      id,
      attempt: number,
      createdAt,
      agent_id,
      context,
      action,
      connection,
      resumable: this.#resumes(connection),
      durable: value.durable,
      settings: this.settings,
      unsent: this.#unsent,
      onEnd: (how, { backlog }) => {
        this.#live.delete(key)
        if (attempt.pass) this.#durable.remove(attempt)
        this.#ended.add(key, createdAt)
        if (backlog && how !== 'abandoned') this.#backlogs[how].add(key, backlog, createdAt)
      },
    })
    this.#live.set(key, attempt)
    if (value.durable) this.#durable.add(attempt, value.durable.connection_id)
    attempt.open(this.#handshake(value), input)
    return { type: 'stream' }
  }

  #resume(request: Request, after: number, connection: Connection): Receipt {
    const { paperclip_id, attempt, epoch } = request
    const key = keyOf(request)
    const createdAt = createdAtOf(request.context.scope_token)
    const live = this.#liveOf(key, createdAt)
    const { sent, unsent } = this.#backlogs
    const backlog = live
      ? live.stream.backlog
      : (sent.get(key, createdAt) ?? unsent.get(key, createdAt))
    this.#markFetched(key, createdAt)
    if (backlog && (epoch < backlog.epoch || (epoch === backlog.epoch && live?.stream.connected))) {
      const error = `Epoch ${backlog.epoch} holds attempt ${attempt} of ${paperclip_id}. Send a higher one.`
      return this.reject(request, failure('conflict', error), connection)
    }

    const missed = backlog?.after(after)
    if (!backlog || !missed) {
      // The first request may yet arrive, and by then the gateway has given the attempt up.
      if (!live) this.#cancelledEarly.add(key, createdAt)
      live?.abandon('The gateway lost its connection, and the run could not be resumed.')
      const error = `This process cannot resume attempt ${attempt} of ${paperclip_id} after event ${after}.`
      return this.reject(request, failure('unknown_run', error), connection)
    }

    backlog.epoch = epoch
    const handshake = this.#handshake(request)
    if (live) {
      live.context = { ...live.context, ...request.context }
      connection.open(handshake, () => {})
      live.stream.attach(connection, missed)
      if (live.pass && request.durable) this.#durable.add(live, request.durable.connection_id)
      live.pass?.acknowledge(after)
    } else connection.end(handshake + missed.map((message) => `${message}\n`).join(''))
    return { type: 'stream' }
  }

  #deliver(
    type: 'cancel' | 'answer' | 'question_closed',
    payload: JsonObject,
    connection: Connection,
  ): Receipt {
    const checked = check(address, payload)
    if (checked.details) return invalid(`${describeDetails('payload', checked.details)}.`)
    const key = keyOf(checked.value)
    const createdAt = createdAtOf(payload.scope_token)
    const live = this.#liveOf(key, createdAt)
    const scope = { ...checked.value, ...live?.grant }
    const unauthorized = this.#refuseToken(payload.scope_token, scope, connection)
    if (unauthorized) return { type: 'refused', failure: unauthorized }
    if (type === 'cancel') {
      const { reason } = payload
      this.#markFetched(key, createdAt)
      live?.abort(typeof reason === 'string' && reason ? clip(reason) : 'The run was cancelled.')
    } else live?.questions.settle(payload.question_id, replyIn(type, payload))
    if (live || this.#ended.has(key, createdAt)) return { type: 'delivered' }
    if (type === 'cancel') this.#cancelledEarly.add(key, createdAt)
    const { paperclip_id, attempt } = checked.value
    const error = `This process does not know attempt ${attempt} of ${paperclip_id}.`
    return { type: 'refused', failure: failure('unknown_run', error) }
  }

  #handshake(
    { paperclip_id, attempt, durable }: Address & Pick<Request, 'durable'>,
    failed?: Failure,
  ): string {
    const handshake = envelope('handshake', {
      paperclip_id,
      status: failed ? 'rejected' : 'accepted',
      timestamp: new Date().toISOString(),
      version: 'v1.2',
      attempt,
      agent_version: this.#contract.json.version,
      failure: failed,
      process_id: durable && this.#durable.process_id,
    })
    return `${JSON.stringify(handshake)}\n`
  }
}

function replyIn(type: string, { value, user_id, reason }: JsonObject): Reply {
  if (type === 'answer')
    return { value, user_id: typeof user_id === 'string' ? user_id : undefined }
  return { closed: reason === 'timeout' ? reason : 'withdrawn' }
}

function durableMismatch({ name, durable }: Action): Failure {
  const error = durable
    ? `"${name}" is durable, and the request is not. Use a gateway that has durable runs, and give it this agent's present contract.`
    : `The request is durable, and "${name}" is not. Give the gateway this agent's present contract.`
  return { ...failure('rejected', error, { retryable: true }), code: 'durable_mismatch' }
}

function quote(value: unknown): string {
  return typeof value === 'string' ? `"${clip(value, 40)}"` : 'a value that is not a string'
}
