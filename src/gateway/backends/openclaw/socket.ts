/** One WebSocket to OpenClaw: requests with their replies, and the events of each turn. */
import { WebSocket } from 'ws'
import { messageOf } from '../../../protocol/failures.js'
import { MAX_TIMEOUT_MS } from '../../../protocol/limits.js'
import type { JsonObject } from '../../../protocol/messages.js'
import type { Log } from '../../log.js'
import { USER_AGENT } from '../../outgoing-http/index.js'
import { Lost } from '../foreign/service.js'
import { pastJsonLimits } from '../json-replies.js'
import { connectParams, refusalOf, type Challenge, type Fault } from './handshake.js'

/** OpenClaw delays its reply to a wrong token by up to 5 s. */
const CONNECT_MS = 20_000
/** It sends a tick at an interval that it states. This many missed ticks are a break. */
const MISSED_TICKS = 2

export interface Reply<Payload = unknown> {
  ok: boolean
  payload?: Payload
  error?: Fault
}

export interface AgentEvent {
  runId: string
  stream: string
  data: JsonObject
}

/** By the id of the turn. OpenClaw sends the events of everyone's turns. */
export type Listeners = Map<string, (event: AgentEvent) => void>

interface Hello {
  server: { bootId?: string }
  policy: { tickIntervalMs: number; maxPayload: number }
}

type Frame =
  | ({ type: 'res'; id: string } & Reply<{ status?: string }>)
  | { type: 'event'; event: string; payload: unknown }

interface Pending {
  resolve(reply: Reply): void
  reject(error: Lost): void
  accepted?: () => void
}

export class Socket {
  /** Resolves once OpenClaw has let it in. */
  readonly opened: Promise<Socket>
  readonly #listeners: Listeners
  readonly #ws: WebSocket
  readonly #pending = new Map<string, Pending>()
  readonly #token: string
  readonly #log: Log
  #silence: NodeJS.Timeout
  #hello?: Hello
  #lost?: Lost
  #requests = 0

  constructor(url: string, token: string, listeners: Listeners, log: Log) {
    this.#log = log
    this.#listeners = listeners
    this.#token = token
    this.#silence = this.#breakAfter(CONNECT_MS)
    this.#ws = new WebSocket(url, {
      perMessageDeflate: false,
      headers: { 'user-agent': USER_AGENT },
    })
      .on('error', (error: NodeJS.ErrnoException) => this.close(error.message || error.code))
      .on('close', (code, reason) => this.close(`closed with ${code} ${reason.toString()}`))
      .on('message', (data: Buffer) => {
        try {
          const text = data.toString()
          const closure = pastJsonLimits(text)
          if (closure) this.#refuse(text, new Lost(closure))
          else this.#receive(JSON.parse(text) as Frame)
        } catch (error) {
          this.close(`an unreadable frame: ${messageOf(error)}`)
        }
      })
    this.opened = this.#reply<Hello>('connect').then(({ ok, payload, error }) => {
      if (!ok || !payload) {
        this.close()
        throw refusalOf(error)
      }
      clearTimeout(this.#silence)
      this.#silence = this.#breakAfter((MISSED_TICKS + 0.5) * payload.policy.tickIntervalMs)
      this.#hello = payload
      return this
    })
  }

  get closed(): boolean {
    return this.#lost !== undefined
  }

  /** Differs after OpenClaw has restarted. */
  get bootId(): string | undefined {
    return this.#hello?.server.bootId
  }

  /** `agent` is answered twice: `accepted` hears the first answer, and the promise the last. */
  request<Payload>(
    method: string,
    params: JsonObject,
    accepted?: () => void,
  ): Promise<Reply<Payload>> {
    if (this.#lost) return Promise.reject(this.#lost)
    const id = String(++this.#requests)
    const frame = JSON.stringify({ type: 'req', id, method, params })
    // OpenClaw would close the socket, which every turn shares.
    if (Buffer.byteLength(frame) > this.#hello!.policy.maxPayload) {
      return Promise.resolve({
        ok: false,
        error: { code: 'INVALID_REQUEST', message: 'too large' },
      })
    }
    this.#ws.send(frame)
    return this.#reply(id, accepted)
  }

  /** Stops or resumes reading. Only for a socket that has opened. */
  setPaused(paused: boolean): void {
    if (this.#lost || !this.#hello) return
    if (paused) return this.#ws.pause()
    this.#ws.resume()
    this.#silence.refresh()
  }

  close(cause = 'closed by the gateway'): void {
    this.#lost ??= this.#hello
      ? new Lost({ how: 'broken', what: 'lost its connection', cause })
      : new Lost({
          how: 'unsent',
          what: 'cannot be reached. Check that OpenClaw is running',
          cause,
        })
    clearTimeout(this.#silence)
    this.#ws.terminate()
    for (const pending of this.#pending.values()) pending.reject(this.#lost)
    this.#pending.clear()
  }

  #breakAfter(ms: number): NodeJS.Timeout {
    // No tick is read during a pause. Its end starts this timer again.
    const check = () => this.#ws.isPaused || this.close(`silent for ${ms} ms`)
    return setTimeout(check, Math.min(ms, MAX_TIMEOUT_MS)).unref()
  }

  #reply<Payload>(id: string, accepted?: () => void): Promise<Reply<Payload>> {
    return new Promise<Reply>((resolve, reject) =>
      this.#pending.set(id, { resolve, reject, accepted }),
    ) as Promise<Reply<Payload>>
  }

  /** Fails only the request that an unparsed frame answers. An event is dropped: turns share the socket. */
  #refuse(frame: string, lost: Lost): void {
    const id = /^\{"type":"res","id":"(\w+)"/.exec(frame)?.[1] ?? ''
    this.#log.warn(`the agent ${lost.closure.what}`)
    this.#pending.get(id)?.reject(lost)
    this.#pending.delete(id)
  }

  #receive(frame: Frame): void {
    if (this.#lost) return
    if (this.#hello) this.#silence.refresh()
    if (frame.type === 'res') {
      const pending = this.#pending.get(frame.id)
      if (pending?.accepted && frame.payload?.status === 'accepted') return pending.accepted()
      this.#pending.delete(frame.id)
      pending?.resolve(frame)
    } else if (frame.event === 'agent') {
      const event = frame.payload as AgentEvent
      this.#listeners.get(event.runId)?.(event)
    } else if (frame.event === 'connect.challenge') {
      const params = connectParams(this.#token, frame.payload as Challenge)
      this.#ws.send(JSON.stringify({ type: 'req', id: 'connect', method: 'connect', params }))
    }
  }
}
