/** Turns the events of OpenClaw's turn into the run's. */
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { UsageMeter } from '../../../protocol/usage-meter.js'
import type { Job } from '../foreign/service.js'
import { redacted, RedactedStream } from './redaction.js'
import type { AgentEvent } from './socket.js'

/** A provider's id for a call may be longer than the protocol's. */
const short = (name: unknown): string => String(name).slice(0, 256) || 'unnamed'

export class Transcript {
  usedTool = false
  /** Set after a broken connection, during which a tool may have run unseen. */
  missedEvents = false
  /** Why the model failed, such as `rate_limit`. Only an event says. */
  modelFault?: string
  /** All the text that has been passed on. */
  text = ''
  readonly meter: UsageMeter
  readonly #job: Job
  readonly #stream: RedactedStream
  /** The agent's current message, as far as it has been passed on. */
  #message = ''
  #messageId: unknown

  constructor(job: Job, token: string) {
    this.#job = job
    this.meter = new UsageMeter((usage) => job.emit('paperclip_usage', usage))
    this.#stream = new RedactedStream(token)
  }

  hear({ stream, data }: AgentEvent): void {
    if (stream === 'assistant' && typeof data.text === 'string') this.#reach(data.text, data.itemId)
    else if (stream === 'tool') this.#tool(data)
    // It comes after each call of the model. Only the outcome has the input's count.
    else if (stream === 'usage') this.meter.reach(undefined, data.outputTokens)
    else if (stream === 'lifecycle') this.#lifecycle(data)
  }

  redacted<Value>(value: Value): Value {
    return redacted(value, this.#stream.token)
  }

  /** Passes on whatever the events left out of the final message. */
  end(last: string): void {
    if (this.missedEvents || last.startsWith(this.#message)) this.#reach(last, this.#messageId)
    this.#delta(this.#stream.end())
  }

  #lifecycle({ phase, model, errorObservation }: JsonObject): void {
    if (phase === 'model' && typeof model === 'string') this.meter.model = model
    if (isObject(errorObservation)) {
      this.modelFault ??= errorObservation.failoverReason as string | undefined
    }
  }

  /** Each event has its message's whole text so far, which makes up for any that were missed. */
  #reach(text: string, id: unknown): void {
    const same = id === this.#messageId || !this.#message
    if (!text || (same && this.#message.startsWith(text))) return
    const continues = same && text.startsWith(this.#message)
    this.#delta(this.#stream.push(continues ? text.slice(this.#message.length) : `\n\n${text}`))
    this.#message = text
    this.#messageId = id
  }

  #delta(text: string): void {
    this.text += text
    if (text) this.#job.emit('delta', { text })
  }

  /** What a tool returned is for the model, and stays out of the journal. */
  #tool({ phase, toolCallId: id, name, args, isError }: JsonObject): void {
    this.usedTool = true
    const emit = (event: string, rest: JsonObject) =>
      this.#job.emit(event, this.redacted({ id, name, ...rest }))
    const show = (rest: JsonObject) =>
      emit('paperclip_tool', { id: short(id), name: short(name), ...rest })
    if (phase === 'start') {
      emit('tool_call', { args })
      show({ status: 'running', input: args })
    } else if (phase === 'result') {
      emit('tool_result', { is_error: isError === true })
      show(
        isError === true
          ? { status: 'failed', error: 'The tool failed.' }
          : { status: 'completed' },
      )
    }
  }
}
