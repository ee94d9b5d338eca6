/** The messages and runs of one socket. */
import type { WebSocket } from 'ws'
import { PaperclipError, refusal } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import type { Caller } from '../../runs/caller.js'
import type { Subscription } from '../../runs/service/subscription.js'
import { converse, eventEnvelope, type Peer } from '../conversation.js'
import type { Site } from '../http/call.js'
import { CLOSE, type Line } from './line.js'

/** Past this many runs, a request or watch is refused. A cancel or an answer still gets through. */
const MAX_RUNS = 1_000
/** The socket is not read while this many messages, or one message's worth of bytes, are in hand. */
const MAX_IN_HAND = 64

type Visitor = Pick<Peer, 'origin' | 'identify'>

export class Session {
  readonly #site: Site
  readonly #ws: WebSocket
  readonly #line: Line
  readonly #visitor: Visitor
  readonly #subscriptions = new Map<string, Subscription>()
  /** The runs to cancel if the peer leaves, each with the function that does it. */
  readonly #tied = new Map<string, () => void>()
  readonly #inHand = { messages: 0, bytes: 0 }
  #runs = 0
  #left = false

  constructor(site: Site, ws: WebSocket, line: Line, visitor: Visitor) {
    this.#site = site
    this.#ws = ws
    this.#line = line
    this.#visitor = visitor
    void line.ended.then((left) => {
      this.#left = left
      if (left) for (const cancel of this.#tied.values()) cancel()
      for (const subscription of this.#subscriptions.values()) subscription.close()
      this.#subscriptions.clear()
    })
  }

  async receive(bytes: Buffer): Promise<void> {
    if (!this.#line.open) return
    const settle = this.#take(bytes.length)
    let counted = false
    let signedOut = false
    const peer: Peer = {
      origin: this.#visitor.origin,
      identify: () =>
        this.#visitor.identify().catch((error: unknown) => {
          signedOut = isSignedOut(error)
          throw error
        }),
      send: (envelopes) => this.#line.send(envelopes),
      makeRoom: (id) => {
        if (this.#runs >= MAX_RUNS && !(id && this.#subscriptions.has(id))) {
          const advice = 'Wait for one to end, or open another socket.'
          throw refusal('overloaded', `This socket already has ${MAX_RUNS} runs. ${advice}`)
        }
        counted = true
        this.#runs++
      },
      waiting: settle,
      follow: (id, subscription, caller) => this.#follow(id, subscription, caller, settle),
      cancelOnLeaving: (id, caller) => this.#tie(id, caller),
    }
    await converse(this.#site, peer, bytes)
    settle()
    if (counted) this.#runs--
    if (signedOut) await this.#line.close(CLOSE.signedOut, 'You are not signed in.')
  }

  /** Counts a message as in hand, until the function that it gives is first called. */
  #take(bytes: number): () => void {
    const inHand = this.#inHand
    const change = (by: number): void => {
      inHand.messages += by
      inHand.bytes += by * bytes
      const { max_message_bytes } = this.#site.config.paperclip
      if (inHand.messages >= MAX_IN_HAND || inHand.bytes > max_message_bytes) this.#ws.pause()
      else if (this.#ws.isPaused) this.#ws.resume()
    }
    let settled = false
    change(1)
    return () => {
      if (!settled) change(-1)
      settled = true
    }
  }

  async #follow(
    id: string,
    subscription: Subscription,
    caller: Caller,
    settle: () => void,
  ): Promise<void> {
    this.#subscriptions.get(id)?.close()
    this.#subscriptions.set(id, subscription)
    const wanted = (): boolean => this.#line.open && this.#subscriptions.get(id) === subscription
    let ended = false
    try {
      // A peer that asks and does not read is itself no longer read.
      await this.#line.send([])
      settle()
      if (!wanted()) return
      for await (const entries of subscription) {
        await this.#line.send(entries.map(eventEnvelope), wanted)
        ended = isEnding(entries.at(-1)!.event)
      }
      if (!wanted()) return
      this.#tied.delete(id)
      // No stream closes here to show that a run was deleted under its reader. This refuses if so.
      if (!ended) await this.#site.service.snapshot(caller, id)
    } finally {
      subscription.close()
      if (wanted()) this.#subscriptions.delete(id)
    }
  }

  #tie(id: string, caller: Caller): () => void {
    const cancel = this.#site.service.cancelLater(caller, id)
    if (this.#left) cancel()
    else this.#tied.set(id, cancel)
    // A subscription that has replaced the first one inherits the tie.
    return () => void (this.#line.open && !this.#subscriptions.has(id) && this.#tied.delete(id))
  }
}

export const isSignedOut = (error: unknown): boolean =>
  error instanceof PaperclipError && error.failure.code === 'unauthorized'
