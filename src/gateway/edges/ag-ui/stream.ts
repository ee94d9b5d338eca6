import { EventType, PROTOCOL_VERSION, type AGUIEvent, type RunAgentInput } from '@ag-ui/core'
import { EventEncoder } from '@ag-ui/encoder'
import { refusal } from '../../../protocol/failures.js'
import { addUsage } from '../../../protocol/fold.js'
import type { Usage, UsageEvent } from '../../../protocol/messages.js'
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
  readonly #usage = new Map<string | undefined, Usage>()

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

  /** Adds to the usage that the terminal event reports. */
  count(usage: UsageEvent): void {
    this.#usage.set(usage.model, addUsage(this.#usage.get(usage.model), usage))
  }

  /** Sends the last events, of which the very last is terminal. */
  finish(events: readonly AGUIEvent[]): void {
    if (this.over) return
    const usage = [...this.#usage].map(([model, { input_tokens, output_tokens }]) => ({
      model,
      inputTokens: input_tokens,
      outputTokens: output_tokens,
      totalTokens: input_tokens + output_tokens,
    }))
    const terminal = { ...events.at(-1)!, ...(usage.length > 0 && { usage }) }
    endWith(this.#call, encode(events.with(-1, terminal)))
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
