/** The messages and runs of one socket. */
import { PaperclipError, refusal } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import type { Caller } from '../../runs/caller.js'
import type { Entry } from '../../runs/run.js'
import type { Subscription } from '../../runs/service/subscription.js'
import { handlePeerMessage, eventEnvelope, type Peer } from '../peer-messages.js'
import type { Site } from '../http/call.js'
import type { Intake } from './intake.js'
import { CLOSE, type Line } from './line.js'

/** Past this many runs, a request or watch is refused. A cancel or an answer still gets through. */
const MAX_RUNS = 1_000

type Visitor = Pick<Peer, 'origin' | 'identify' | 'connection'>

export class Session {
  readonly #site: Site
  readonly #intake: Intake
  readonly #line: Line
  readonly #visitor: Visitor
  readonly #subscriptions = new Map<string, Subscription>()
  /** The runs to cancel if the peer leaves, each with the function that does it. */
  readonly #tied = new Map<string, () => void>()
  #runs = 0
  #left = false

  constructor(site: Site, intake: Intake, line: Line, visitor: Visitor) {
    this.#site = site
    this.#intake = intake
    this.#line = line
    this.#visitor = visitor
    void line.ended.then((left) => {
      this.#left = left
      if (left) for (const cancel of this.#tied.values()) cancel()
      for (const subscription of this.#subscriptions.values()) subscription.close()
      this.#subscriptions.clear()
    })
  }

  /** Not an async function, which would keep `bytes` for as long as the run lasts. */
  receive(bytes: Buffer): void {
    const { settle, hold } = this.#intake.take(bytes.length)
    if (!this.#line.open) {
      hold?.release()
      return settle()
    }
    let counted = false
    let signedOut = false
    const peer: Peer = {
      origin: this.#visitor.origin,
      connection: this.#visitor.connection,
      taken: hold && (() => hold.release()),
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
    void handlePeerMessage(this.#site, peer, bytes).then(async () => {
      settle()
      if (counted) this.#runs--
      if (signedOut) await this.#line.close(CLOSE.signedOut, 'You are not signed in.')
    })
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
    // Apart from the loop, which would keep the text until the next event.
    const send = (entries: readonly Entry[]) => this.#line.send(entries.map(eventEnvelope), wanted)
    let ended = false
    try {
      // A peer that asks and does not read is itself no longer read.
      await this.#line.send([])
      settle()
      if (!wanted()) return
      for await (const entries of subscription) {
        await send(entries)
        ended = isEnding(entries.at(-1)!.event)
      }
      if (!wanted()) return
      this.#tied.delete(id)
      // No stream closes here to show that a run was deleted under its reader. This refuses if so.
      if (!ended) await this.#site.service.summary(caller, id)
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
