/** One call of a tool: its events, its span, and the JSON that it takes and gives. */
import { messageOf } from '../protocol/failures.js'
import { clip, describeDetails, findNonJson } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'
import { checkShape } from '../protocol/parse-json.js'
import { startSpan } from '../protocol/tracing.js'
import { AgentError, misuse, reportToolFailure } from './agent-error.js'
import { digest } from './durable/digest.js'
import type { StepContext, ToolOptions } from './run.js'

/** The levels that enclose an input or output in the deepest message that carries one. */
const ENCLOSING = 4
const MAX_ERROR_LENGTH = 10_000

/** The run that a tool is called in. */
export interface ToolHost {
  readonly id: string
  readonly ended: boolean
  readonly traceparent: string
  send(event: JsonObject): void
}

export class ToolCall {
  readonly name: string
  readonly input: unknown
  readonly id?: string
  readonly #host: ToolHost
  readonly #body: (step: StepContext) => unknown

  constructor(
    host: ToolHost,
    name: string,
    input: unknown,
    body: (step: StepContext) => unknown,
    { id }: ToolOptions = {},
  ) {
    if (typeof name !== 'string') throw misuse("A tool's name must be a string.")
    if (typeof body !== 'function') {
      throw misuse(
        `The tool "${clip(name)}" has no body. Call run.tool(name, input, () => work()).`,
      )
    }
    this.name = name
    this.id = id
    this.input = this.#copy('input', input)
    this.#host = host
    this.#body = body
  }

  /** `stepName` tells this call from the run's others. */
  async run(stepName: string, step: StepContext): Promise<unknown> {
    const { name, input } = this
    const host = this.#host
    // Some providers refuse a history in which two turns have a call with the same id.
    const id = this.id ?? `call_${digest([host.id, stepName])}`
    host.send({ id, name, status: 'running', input })
    const span = startSpan(`execute_tool ${name}`, 'INTERNAL', host.traceparent, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.id': id,
      paperclip_id: host.id,
    })
    try {
      const output = this.#copy('output', await span.around(() => this.#body(step)))
      host.send({ id, name, status: 'completed', output })
      span.end()
      return output
    } catch (error) {
      const code = error instanceof AgentError ? error.code : 'agent_error'
      span.setAttributes({ 'error.type': code })
      span.end(code)
      if (host.ended) throw error
      const shown = clip(reportToolFailure(error, host.id, name), MAX_ERROR_LENGTH)
      host.send({ id, name, status: 'failed', error: shown })
      throw error
    }
  }

  #copy(what: 'input' | 'output', value: unknown): unknown {
    try {
      const json: string | undefined = JSON.stringify(value)
      if (json === undefined) return undefined
      checkShape(json)
      const copy: unknown = JSON.parse(json, spellLargeNumber)
      const tooDeep = findNonJson(copy, ENCLOSING)
      if (tooDeep) throw new TypeError(describeDetails(what, [tooDeep]))
      return copy
    } catch (error) {
      const [problem] = messageOf(error).split('\n')
      const message = `The ${what} of the tool "${clip(this.name)}" cannot be written as JSON: ${problem}`
      throw what === 'input' ? misuse(message) : new AgentError(message, { code: 'invalid_output' })
    }
  }
}

/** The protocol refuses a number that may be a rounded 64-bit id. As text, it fails no finished tool. */
const spellLargeNumber = (_key: string, value: unknown): unknown =>
  typeof value === 'number' && findNonJson(value) ? String(value) : value
