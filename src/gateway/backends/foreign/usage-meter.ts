/** Turns a service's running totals of tokens into `paperclip_usage` events, which add up. */
import { MAX_TOKENS } from '../../../protocol/limits.js'
import type { Job } from './service.js'

/** A stopped run is not told of counts that came within this time of the stop. */
const INTERVAL_MS = 250

const isCount = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) <= MAX_TOKENS

export class UsageMeter {
  readonly #job: Job
  readonly #seen = { input: 0, output: 0 }
  #sent = { input: 0, output: 0 }
  #timer?: NodeJS.Timeout

  constructor(
    job: Job,
    public model?: string,
  ) {
    this.#job = job
  }

  /** Takes the totals so far. One that is missing, or lower than before, changes nothing. */
  reach(input: unknown, output: unknown): void {
    const seen = this.#seen
    if (isCount(input)) seen.input = Math.max(seen.input, input)
    if (isCount(output)) seen.output = Math.max(seen.output, output)
    if (!this.#timer) this.#tick()
  }

  /** Sends what is left. Call it however the attempt ends. */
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
    const model = this.model?.slice(0, 256)
    this.#job.emit('paperclip_usage', { input_tokens, output_tokens, model })
    return true
  }
}
