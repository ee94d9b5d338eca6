import {
  isInputRequiredResult,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type CallToolResult,
  type Client,
  type ElicitRequest,
  type ElicitResult,
  type InputRequiredResult,
  type Progress,
  type Tool,
} from '@modelcontextprotocol/client'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { MAX_TIMER_MS } from '../../config/values.js'
import type { Closure } from '../backend.js'
import { Lost, Reported, type Job, type Result } from '../foreign/service.js'
import { filledForm, schemaOfForm } from './form.js'

const MAX_RAW = 4_000
/** The pause before calling again a server that wants no input, only to be called again. */
const PACE_MS = 250

/** One attempt's call of a tool, with its progress and its questions. */
export class Call {
  readonly job: Job
  /** Aborts when the run no longer wants the result, or the link has lost it. */
  readonly signal: AbortSignal
  readonly #tool: Tool
  readonly #aborter = new AbortController()
  #lastQuestion: Promise<unknown> = Promise.resolve()

  constructor(job: Job, tool: Tool) {
    this.job = job
    this.#tool = tool
    this.signal = AbortSignal.any([job.signal, this.#aborter.signal])
  }

  lose(closure: Closure): void {
    this.#aborter.abort(new Lost(closure))
  }

  async make(client: Client): Promise<Result> {
    const first = { name: this.#tool.name, arguments: this.job.request.input }
    const options = {
      signal: this.signal,
      timeout: MAX_TIMER_MS,
      onprogress: (progress: Progress) => this.#progress(progress),
      // The SDK's own loop would not say which call a question is for.
      allowInputRequired: true,
      // The contract checks the output, as for any agent.
      toolDefinition: { ...this.#tool, outputSchema: undefined },
    }
    try {
      for (let params = first; ;) {
        const result = await client.callTool(params, options)
        if (!isInputRequiredResult(result)) return this.#resultOf(result)
        params = { ...first, ...(await this.#inputFor(result)) }
      }
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : this.#explain(error)
    }
  }

  /** A run has one question open at a time, so each waits for the one before. */
  async ask(params: ElicitRequest['params']): Promise<ElicitResult> {
    if (params.mode === 'url') throw this.#failure('wants the user to open a page, not a form.')
    const schema = this.#schemaOf(params.requestedSchema)
    const answer = this.#lastQuestion.then(() => this.job.ask(params.message, schema))
    this.#lastQuestion = answer
    return filledForm(await answer)
  }

  #schemaOf(form: JsonObject): JsonObject {
    try {
      return schemaOfForm(form)
    } catch (error) {
      throw this.#failure('sent a form that is not valid JSON Schema.', messageOf(error))
    }
  }

  async #inputFor({ inputRequests = {}, requestState }: InputRequiredResult): Promise<object> {
    const answers: [string, ElicitResult][] = []
    for (const [key, request] of Object.entries(inputRequests)) {
      if (request.method !== 'elicitation/create') {
        throw this.#failure('wants input that is not a form.', request.method)
      }
      answers.push([key, await this.ask(request.params)])
    }
    if (answers.length > 0) return { requestState, inputResponses: Object.fromEntries(answers) }
    return sleep(PACE_MS, { requestState }, { signal: this.signal })
  }

  #progress({ progress, total = 0, message }: Progress): void {
    const percent = total > 0 ? Math.min(Math.max((100 * progress) / total, 0), 100) : undefined
    this.job.emit('progress', { percent, message })
  }

  #resultOf({ content, structuredContent, isError }: CallToolResult): Result {
    const text = content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
    // Servers put the message of any exception here, so it is not for callers.
    if (isError) throw this.#failure('failed.', text || JSON.stringify(structuredContent))
    if (!this.#tool.outputSchema) {
      const structured = structuredContent !== undefined
      return {
        data: { text, content, ...(structured && { structured_content: structuredContent }) },
      }
    }
    if (structuredContent !== undefined) return { data: structuredContent }
    const what = 'has an output schema, but gave no structured content.'
    throw this.#failure(what, text, 'invalid_output')
  }

  #explain(error: unknown): unknown {
    if (error instanceof ProtocolError) {
      if (error.data instanceof Lost) return error.data
      return this.#failure('failed.', `MCP error ${error.code}: ${error.message}`)
    }
    const isUnreadable =
      error instanceof SdkError && !(error instanceof SdkHttpError)
        ? error.code !== SdkErrorCode.ConnectionClosed && error.code !== SdkErrorCode.NotConnected
        : error instanceof Error && /^(Syntax|Zod)Error$/.test(error.name)
    if (!isUnreadable) return error
    const cause = clip((error as Error).message, MAX_RAW)
    return new Lost({ how: 'garbled', what: 'sent a reply that is not a result of a tool', cause })
  }

  #failure(what: string, raw?: string, code = 'agent_error'): Reported {
    const error = `The MCP tool "${clip(this.#tool.name)}" ${what}`
    return new Reported({ code, error }, raw && clip(raw, MAX_RAW))
  }
}
