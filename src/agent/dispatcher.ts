import { z } from 'zod'
import type { CompiledContract } from '../protocol/compiled-contract.js'
import { failure } from '../protocol/failures.js'
import { check } from '../protocol/issues.js'
import { clip, describeDetails, isObject } from '../protocol/json.js'
import { envelope, readVersion, type Failure, type JsonObject } from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { openObject } from '../protocol/schemas.js'
import type { Action } from './action.js'
import { reportFailure } from './agent-error.js'
import { Attempt } from './attempt.js'
import type { Connection, Settings } from './outbox.js'
import { RecentKeys } from './recent-keys.js'

// Not strict: a newer gateway may send fields that this SDK does not know.
const address = z.object({
  paperclip_id: z.string().min(1).max(128),
  attempt: z.int().min(1).default(1),
})
const request = address.extend({
  paperclip_id: address.shape.paperclip_id.default(newPaperclipId),
  action: z.string(),
  input: openObject.default(() => ({})),
  context: openObject.default(() => ({})),
  resume_after: z.unknown().optional(),
})

type Address = z.output<typeof address>
const keyOf = ({ paperclip_id, attempt }: Address): string => `${paperclip_id}/${attempt}`

/** What became of a message, for the transport to pass on in its own way. */
export type Receipt =
  /** The reply goes through the connection. An attempt, if one began, must abort if that breaks. */
  | { type: 'stream'; attempt?: Attempt }
  | { type: 'contract'; line: string }
  | { type: 'delivered' }
  | { type: 'refused'; failure: Failure }

/** Takes the gateway's messages from any transport, and keeps the attempts that they concern. */
export class Dispatcher {
  readonly settings: Settings
  readonly #contract: CompiledContract
  readonly #actions: ReadonlyMap<string, Action>
  readonly #description: string
  readonly #live = new Map<string, Attempt>()
  readonly #ended = new RecentKeys(50_000)
  readonly #cancelledEarly = new RecentKeys(10_000)

  constructor(contract: CompiledContract, actions: Map<string, Action>, settings: Settings) {
    this.settings = settings
    this.#contract = contract
    this.#actions = actions
    const described = envelope('contract', { ...contract.json, resumable: false })
    this.#description = `${JSON.stringify(described)}\n`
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
    if (type === 'describe') return { type: 'contract', line: this.#description }
    if (type === 'cancel' || type === 'answer') return this.#deliver(type, payload)
    return invalid(`An agent takes request, cancel, answer and describe, not ${quote(type)}.`)
  }

  /** Answers a request, however malformed, with a `rejected` handshake. */
  reject(payload: JsonObject, failed: Failure, connection: Connection): Receipt {
    const { paperclip_id, attempt } = payload
    const to = {
      paperclip_id: typeof paperclip_id === 'string' ? clip(paperclip_id) : '',
      attempt: address.shape.attempt.safeParse(attempt).data ?? 1,
    }
    connection.end(this.#handshake(to, failed))
    return { type: 'stream' }
  }

  /** Aborts the attempts that are under way. */
  abortAll(reason: string): void {
    for (const attempt of this.#live.values()) attempt.abort(reason)
  }

  #request(payload: JsonObject, connection: Connection): Receipt {
    const checked = check(request, payload)
    if (checked.details) {
      const error = `${describeDetails('payload', checked.details)}.`
      return this.reject(payload, failure('invalid_request', error, checked), connection)
    }
    const { value } = checked
    const { paperclip_id: id, attempt: number, context } = value
    const key = keyOf(value)
    const reject = (failed: Failure) => this.reject(value, failed, connection)

    const live = this.#live.get(key)
    if (value.resume_after !== undefined) {
      live?.abort('The gateway lost its connection.')
      return reject(failure('unknown_run', 'This agent cannot resume a run.'))
    }
    // On a shared connection, a refusal of the repeat would read as the end of the original.
    if (live && connection.shared) return { type: 'stream' }
    if (live || this.#ended.has(key)) {
      const error = `This agent has already had attempt ${number} of ${id}. Use a new paperclip_id.`
      return reject(failure('conflict', error))
    }

    const action = this.#actions.get(value.action)
    let input: unknown
    let failed: Failure | undefined
    if (this.#cancelledEarly.has(key)) {
      failed = failure('cancelled', 'The run was cancelled before it began.', { retryable: false })
    } else if (action) {
      try {
        input = action.input(value.input)
      } catch (error) {
        failed = reportFailure(error, id, action.name)
      }
    }
    if (failed || !action) {
      this.#ended.add(key)
      return reject(failed ?? this.#contract.refuse(value.action, value.input)!)
    }

    const onEnd = () => {
      this.#live.delete(key)
      this.#ended.add(key)
    }
    const { settings } = this
    const setup = { id, attempt: number, context, action, connection, settings, onEnd }
    const attempt = new Attempt(setup)
    this.#live.set(key, attempt)
    attempt.start(this.#handshake(value), input)
    return { type: 'stream', attempt }
  }

  #deliver(type: 'cancel' | 'answer', payload: JsonObject): Receipt {
    const checked = check(address, payload)
    if (checked.details) return invalid(`${describeDetails('payload', checked.details)}.`)
    const key = keyOf(checked.value)
    const live = this.#live.get(key)
    if (type === 'cancel') {
      const { reason } = payload
      live?.abort(typeof reason === 'string' && reason ? clip(reason) : 'The run was cancelled.')
    }
    if (live || this.#ended.has(key)) return { type: 'delivered' }
    if (type === 'cancel') this.#cancelledEarly.add(key)
    const { paperclip_id, attempt } = checked.value
    const error = `This process does not know attempt ${attempt} of ${paperclip_id}.`
    return { type: 'refused', failure: failure('unknown_run', error) }
  }

  #handshake({ paperclip_id, attempt }: Address, failed?: Failure): string {
    const handshake = envelope('handshake', {
      paperclip_id,
      status: failed ? 'rejected' : 'accepted',
      timestamp: new Date().toISOString(),
      version: 'v1.2',
      attempt,
      agent_version: this.#contract.json.version,
      failure: failed,
    })
    return `${JSON.stringify(handshake)}\n`
  }
}

function invalid(error: string): Receipt {
  return { type: 'refused', failure: failure('invalid_request', error) }
}

function quote(value: unknown): string {
  return typeof value === 'string' ? `"${clip(value, 40)}"` : 'a value that is not a string'
}
