/**
 * Reports the tokens of one call of a model. Nothing is heard from a run once it is stopped, so what
 * a provider says of them in mid-reply is reported then.
 */
import { clip, isObject } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { UntypedRun } from '../action.js'
import type { StreamPart } from './sdk.js'

/** Some providers give their counts so far with every token. */
const INTERVAL_MS = 1_000

export class UsageMeter {
  readonly #run: UntypedRun
  readonly #model: string
  readonly #known = { input: 0, output: 0 }
  #reported = { input: 0, output: 0 }
  #reportedAt = -Infinity

  constructor(run: UntypedRun, model: string) {
    this.#run = run
    this.#model = clip(model)
  }

  read(part: StreamPart): void {
    const usage = part.type === 'raw' ? usageInChunk(part.rawValue) : part.usage
    if (!isObject(usage)) return
    const input =
      usage.inputTokens ?? usage.prompt_tokens ?? usage.input_tokens ?? usage.promptTokenCount
    const output =
      usage.outputTokens ??
      usage.completion_tokens ??
      usage.output_tokens ??
      usage.candidatesTokenCount
    this.#known.input = Math.max(this.#known.input, countOf(input))
    this.#known.output = Math.max(this.#known.output, countOf(output))
    if (performance.now() - this.#reportedAt >= INTERVAL_MS) this.flush()
  }

  flush(): void {
    const input_tokens = this.#known.input - this.#reported.input
    const output_tokens = this.#known.output - this.#reported.output
    if (input_tokens + output_tokens === 0) return
    this.#reported = { ...this.#known }
    this.#reportedAt = performance.now()
    this.#run.usage({ input_tokens, output_tokens, model: this.#model })
  }
}

/** In the forms of OpenAI, Anthropic and Google. */
function usageInChunk(chunk: unknown): unknown {
  if (!isObject(chunk)) return undefined
  return chunk.usage ?? (chunk.message as JsonObject | undefined)?.usage ?? chunk.usageMetadata
}

function countOf(tokens: unknown): number {
  const count = isObject(tokens) ? tokens.total : tokens
  return Number.isInteger(count) ? (count as number) : 0
}
