import { EventType, PROTOCOL_VERSION, type AGUIEvent, type RunAgentInput } from '@ag-ui/core'
import { EventEncoder } from '@ag-ui/encoder'
import { refusal } from '../../../protocol/failures.js'
import { endWith, type Call } from '../http/call.js'
import { EventStream } from '../http/event-stream.js'
import { toErrorPayload } from '../refusals.js'
import { failed } from './events.js'

const encoder = new EventEncoder()
const encode = (events: readonly AGUIEvent[]): string =>
  events.map((event) => encoder.encodeSSE(event)).join('')

/** Begins with RUN_STARTED and, whoever ends it, ends with exactly one terminal event. */
export class RunStream extends EventStream {
  readonly #call: Call

  constructor(call: Call, { threadId, runId }: RunAgentInput) {
    super(call)
    this.#call = call
    this.begin({
      type: EventType.RUN_STARTED,
      threadId,
      runId,
      protocolVersion: PROTOCOL_VERSION,
      metadata: { paperclip: { paperclip_id: call.paperclip_id } },
    })
  }

  get over(): boolean {
    return this.#call.response.writableEnded || this.#call.response.destroyed
  }

  emit(events: readonly AGUIEvent[]): Promise<void> {
    return this.send(encode(events))
  }

  /** Sends the last events, of which the very last is terminal. */
  finish(events: readonly AGUIEvent[]): void {
    if (!this.over) endWith(this.#call, encode(events))
  }

  fail(error: unknown): void {
    const { site, paperclip_id } = this.#call
    if (!this.over) this.finish([failed(toErrorPayload(site.log, error, paperclip_id).metadata)])
  }

  /** Comes from outside, when the token expires or the gateway stops. */
  override end(): void {
    const { site, caller } = this.#call
    // The expiry's timer may fire a moment early, so the clock alone cannot tell which it is.
    const stopping = site.unready() !== undefined && Date.now() < (caller.expires_at ?? Infinity)
    const advice = 'to rejoin the run, send the same runId again'
    this.fail(
      stopping
        ? refusal('overloaded', `The gateway is stopping; ${advice}.`)
        : refusal('unauthorized', `The token has expired; ${advice} with a new one.`),
    )
  }
}
