import { AGENT_SILENCE_MS } from '../../../protocol/limits.js'
import type { AgentRequestPayload } from '../../../protocol/messages.js'
import type { Backend, Callback, Closure, Connection, Sink } from '../../backends/backend.js'
import type { Input } from '../machine/types.js'
import { agentTimer } from './agent-timer.js'
import type { Payloads } from './payloads.js'

/** One connection to an agent. It turns messages, a late handshake and silence into inputs. */
export class AgentConnection implements Sink {
  readonly #connection: Connection
  readonly #handshakeMs: number | undefined
  readonly #payloads: Payloads
  #feed?: (input: Input) => void
  #stopTimer?: () => void
  #sentAt?: number
  #extraMs = 0
  #heardAt = Date.now()
  #greeted = false
  #paused = false
  #held?: Input[]

  /** A reattachment has no `handshakeMs`: only silence counts against it. */
  constructor(
    backend: Backend,
    request: AgentRequestPayload,
    handshakeMs: number | undefined,
    feed: (input: Input) => void,
    payloads: Payloads,
  ) {
    this.#payloads = payloads
    this.#feed = feed
    this.#handshakeMs = handshakeMs
    this.#connection = backend.send(request, this)
    if (handshakeMs === undefined) this.#watchSilence(AGENT_SILENCE_MS)
  }

  handshakeReceived(watchSilence: boolean): void {
    this.#greeted = true
    this.#stopTimer?.()
    if (watchSilence) this.#watchSilence(AGENT_SILENCE_MS)
  }

  /** Keeps the agent's messages back until the function that it gives is called. */
  hold(): () => void {
    const held: Input[] = (this.#held = [])
    return () => {
      this.#held = undefined
      for (const input of held) this.#pass(input)
    }
  }

  /** While paused, the back end stops reading, so that the agent has to wait. */
  setPaused(paused: boolean): void {
    if (paused === this.#paused) return
    this.#paused = paused
    this.#awaitHandshake()
    this.alive()
    if (paused) this.#connection.pause?.()
    else this.#connection.resume?.()
  }

  calledBack(callback: Callback): void {
    this.#connection.calledBack?.(callback)
  }

  close(finished: boolean): void {
    this.#feed = undefined
    this.#stopTimer?.()
    if (this.#paused) this.setPaused(false)
    this.#connection.close(finished)
  }

  // The rest is the back end's to call.

  sent(extraMs = 0): void {
    this.#sentAt = performance.now()
    this.#extraMs = extraMs
    if (this.#feed) this.#payloads.requestSent()
    this.#awaitHandshake()
  }

  receiving(bytes: number): void {
    if (this.#feed) this.#payloads.receiving(bytes)
  }

  alive(): void {
    this.#heardAt = Date.now()
  }

  message(message: unknown): void {
    const since = this.#greeted ? undefined : this.#sentAt
    const elapsed_ms = since && Math.round((performance.now() - since) * 10) / 10
    this.#pass({ type: 'message', message, elapsed_ms })
  }

  closed(closure: Closure): void {
    this.#stopTimer?.()
    this.#pass({ type: 'closed', closure })
  }

  #pass(input: Input): void {
    if (this.#held) this.#held.push(input)
    else this.#feed?.(input)
  }

  /** The handshake may be in the message that waits for room, so its deadline starts after that. */
  #awaitHandshake(): void {
    const limit_ms = this.#handshakeMs
    if (limit_ms === undefined || this.#sentAt === undefined || this.#greeted || !this.#feed) return
    this.#stopTimer?.()
    if (this.#payloads.waiting) return
    this.#stopTimer = agentTimer(limit_ms + this.#extraMs, () =>
      this.#pass({ type: 'handshake_late', limit_ms }),
    )
  }

  #watchSilence(ms: number): void {
    this.#stopTimer = agentTimer(ms, () => {
      if (this.#paused) this.alive()
      const left = this.#heardAt + AGENT_SILENCE_MS - Date.now()
      if (left > 0) this.#watchSilence(left)
      else this.closed({ how: 'broken', what: `was silent for ${AGENT_SILENCE_MS} ms` })
    })
  }
}
