/** Makes each call of a model a step, which sends its own text and usage. */
import { setTimeout as sleep } from 'node:timers/promises'
import { gateway } from 'ai'
import { isObject } from '../../protocol/json.js'
import { UsageMeter } from '../../protocol/usage-meter.js'
import type { UntypedRun } from '../action.js'
import { modelFailure, retryDelayMs } from './failures.js'
import { newFiles, withoutEarlierFiles } from './files.js'
import { Recording } from './recording.js'
import type { Model, ModelCallOptions, ModelResponse, Options, StreamPart } from './sdk.js'
import { stepIfDurable } from './steps.js'
import { transformText } from './transforms.js'

/** As in the AI SDK. */
const DEFAULT_MAX_RETRIES = 2

/** Where a call's response goes while the call runs. */
interface Listener {
  opened(response: ModelResponse): void
  part(part: StreamPart): void
}

export class ModelCalls {
  /** What the provider threw, for the user's `onError`. */
  providerError?: unknown
  readonly #run: UntypedRun
  readonly #options: Options
  #count = 0

  constructor(run: UntypedRun, options: Options) {
    this.#run = run
    this.#options = options
  }

  wrap(given: Model | string): Model {
    const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway
    const model = typeof given === 'string' ? (provider.languageModel(given) as Model) : given
    return {
      specificationVersion: model.specificationVersion,
      provider: model.provider,
      modelId: model.modelId,
      get supportedUrls() {
        return model.supportedUrls
      },
      doStream: (options) => this.#stream(model, options),
    }
  }

  /** Text goes on to `streamText` as it comes. Tool calls and the ending wait until the step is stored. */
  #stream(model: Model, options: ModelCallOptions): Promise<ModelResponse> {
    let reader: ReadableStreamDefaultController<StreamPart> | undefined
    const stream = new ReadableStream<StreamPart>({
      start: (controller) => void (reader = controller),
      cancel: () => (reader = undefined),
    })
    const held: StreamPart[] = []
    let isReplay = true
    const end = (parts: StreamPart[]) => {
      for (const part of parts) reader?.enqueue(part)
      reader?.close()
    }
    return new Promise((resolve, reject) => {
      const listener: Listener = {
        opened(response) {
          isReplay = false
          resolve({ ...response, stream })
        },
        part(part) {
          if (held.length > 0 || part.type === 'tool-call' || part.type === 'finish')
            held.push(part)
          else reader?.enqueue(part)
        },
      }
      const name = `model call ${++this.#count}`
      stepIfDurable(this.#run, name, () => this.#call(model, options, listener)).then(
        (recorded) => {
          resolve({ stream })
          end(isReplay ? Recording.parse(recorded) : held)
        },
        (error: Error) => {
          reject(error)
          end([{ type: 'error', error }])
        },
      )
    })
  }

  /** Gives the recording of the reply. */
  async #call(model: Model, options: ModelCallOptions, listener: Listener): Promise<string> {
    const meter = new UsageMeter(this.#run.usage, model.modelId)
    const recording = new Recording()
    const write = this.#writer()
    try {
      const response = await this.#open(model, options)
      listener.opened(response)
      for await (const part of transformText(response.stream, this.#options)) {
        count(meter, part)
        if (part.type === 'error') throw part.error
        if (part.type === 'text-delta') write(part.delta as string)
        if (part.type === 'reasoning-delta') this.#run.delta(part.delta as string, 'reasoning')
        if (part.type !== 'raw') listener.part(recording.add(part))
        else if (options.includeRawChunks) listener.part(part)
        await this.#run.drain()
      }
      return recording.toString()
    } catch (error) {
      this.providerError = error
      throw modelFailure(error, options.abortSignal, newFiles(options.prompt))
    } finally {
      meter.end()
    }
  }

  async #open(model: Model, options: ModelCallOptions): Promise<ModelResponse> {
    const { maxRetries = DEFAULT_MAX_RETRIES } = this.#options
    for (let retries = 0; ; retries++) {
      try {
        return await model.doStream({ ...options, includeRawChunks: true })
      } catch (error) {
        const delayMs = retries < maxRetries ? retryDelayMs(error, retries) : undefined
        if (delayMs === undefined) {
          // This model may refuse a file that another one took in an earlier turn.
          const isRefused = modelFailure(error, options.abortSignal).code === 'invalid_payload'
          const prompt = isRefused && withoutEarlierFiles(options.prompt)
          if (prompt) return this.#open(model, { ...options, prompt })
          throw error
        }
        await sleep(delayMs, undefined, { signal: options.abortSignal })
      }
    }
  }

  /** Sends JSON output as a draft, and prose as text. A model may write prose before it calls a tool. */
  #writer(): (text: string) => void {
    const { delta, draft } = this.#run
    const wantsObject = ['object', 'json'].includes(this.#options.output?.name ?? '')
    let send = wantsObject ? undefined : delta
    return (text) => {
      if (text.trim()) send ??= /^\s*[{[]/.test(text) ? draft : delta
      if (text) send?.(text)
    }
  }
}

/** A stopped run can report no more usage, so the running totals in a provider's raw chunks count too. */
function count(meter: UsageMeter, { type, rawValue, usage }: StreamPart): void {
  if (type === 'raw') meter.readChunk(rawValue)
  else if (isObject(usage)) meter.reach(totalOf(usage.inputTokens), totalOf(usage.outputTokens))
}

const totalOf = (tokens: unknown): unknown => (isObject(tokens) ? tokens.total : tokens)
