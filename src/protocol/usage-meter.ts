/** Turns a model's running totals of tokens into reports of usage, which add up. */
import { isObject } from './json.js'
import { MAX_TOKENS } from './limits.js'
import type { JsonObject } from './messages.js'

/** The least time between two reports. A run that is stopped loses what came since the last one. */
const INTERVAL_MS = 250
const MAX_MODEL_LENGTH = 256

type Report = (usage: { input_tokens: number; output_tokens: number; model?: string }) => void

const isCount = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) <= MAX_TOKENS

export class UsageMeter {
  readonly #report: Report
  readonly #seen = { input: 0, output: 0 }
  #sent = { input: 0, output: 0 }
  #timer?: ReturnType<typeof setTimeout>

  constructor(
    report: Report,
    public model?: string,
  ) {
    this.#report = report
  }

  /** Takes the totals so far. One that is missing, or lower than before, changes nothing. */
  reach(input: unknown, output: unknown): void {
    const seen = this.#seen
    if (isCount(input)) seen.input = Math.max(seen.input, input)
    if (isCount(output)) seen.output = Math.max(seen.output, output)
    if (!this.#timer) this.#tick()
  }

  /** Takes the totals in a chunk of a stream from OpenAI, Anthropic, Google or llama.cpp. */
  readChunk(chunk: unknown): void {
    if (!isObject(chunk)) return
    const { message, timings } = chunk
    const usage = chunk.usage ?? (message as JsonObject | undefined)?.usage ?? chunk.usageMetadata
    if (isObject(usage)) {
      this.reach(
        usage.prompt_tokens ?? usage.input_tokens ?? usage.promptTokenCount,
        usage.completion_tokens ?? usage.output_tokens ?? usage.candidatesTokenCount,
      )
    } else if (isObject(timings) && isCount(timings.prompt_n)) {
      // `prompt_n` leaves out the tokens that were in llama.cpp's cache.
      const cached = isCount(timings.cache_n) ? timings.cache_n : 0
      this.reach(timings.prompt_n + cached, timings.predicted_n)
    }
  }

  /** Sends what is left. Call it however the model's call ends. */
  end(): void {
    clearTimeout(this.#timer)
    this.#send()
  }

  #tick(): void {
    this.#timer = this.#send() ? setTimeout(() => this.#tick(), INTERVAL_MS) : undefined
  }

  #send(): boolean {
    const input_tokens = this.#seen.input - this.#sent.input
    const output_tokens = this.#seen.output - this.#sent.output
    if (input_tokens + output_tokens === 0) return false
    this.#sent = { ...this.#seen }
    this.#report({ input_tokens, output_tokens, model: this.model?.slice(0, MAX_MODEL_LENGTH) })
    return true
  }
}
