/** The parts of the AI SDK that the handler touches, typed to fit both version 6 and version 7. */

export interface StreamPart {
  type: string
  [field: string]: unknown
}

export interface PromptMessage {
  role: string
  content: string | { type: string; filename?: string }[]
}

export interface ModelCallOptions {
  prompt?: PromptMessage[]
  abortSignal?: AbortSignal
  includeRawChunks?: boolean
}

export interface ModelResponse {
  stream: ReadableStream<StreamPart>
}

export interface Model {
  readonly specificationVersion: string
  readonly provider: string
  readonly modelId: string
  readonly supportedUrls: unknown
  doStream(options: ModelCallOptions): PromiseLike<ModelResponse>
}

export interface ExecuteOptions {
  toolCallId: string
  messages: unknown[]
  /** Only in 7. */
  context?: unknown
}

export interface Tool {
  execute?(input: unknown, options: ExecuteOptions): unknown
  needsApproval?: boolean | ((input: unknown, options: ExecuteOptions) => unknown)
}

export interface ToolCall {
  toolCallId: string
  toolName: string
  input: unknown
}

/** One call of the model, with the results of its tools. */
export interface Step {
  toolCalls: readonly (ToolCall & {
    invalid?: boolean
    error?: unknown
    providerExecuted?: boolean
  })[]
}

export type PrepareStep = (step: {
  model: Model | string
  steps: Step[]
}) => PromiseLike<{ model?: Model | string } | undefined>

type Transform = (options: {
  tools: unknown
  stopStream: () => void
}) => TransformStream<StreamPart, StreamPart>

export interface Options {
  model: Model | string
  tools?: Record<string, Tool>
  output?: { name?: string }
  experimental_output?: { name?: string }
  experimental_transform?: Transform | Transform[]
  prepareStep?: PrepareStep
  abortSignal?: AbortSignal
  maxRetries?: number
  onError?: (event: { error: unknown }) => unknown
  [option: string]: unknown
}
