import { canonicalJson, clip } from '../../protocol/json.js'
import { MAX_STEP_NAME_LENGTH } from '../../protocol/limits.js'
import { misuse } from '../agent-error.js'
import { calleeOf, type ChildCall } from '../children.js'
import type { ToolCall } from '../tools.js'
import { digest } from './digest.js'

/** The names that one pass has used. A question, a call or a tool is named by its content. */
export class Names {
  readonly #given = new Set<string>()
  readonly #counts = new Map<string, number>()

  /** For a step or a sleep. */
  claim(name: string): void {
    checkName("A step's name", name)
    if (this.#given.has(name)) {
      throw misuse(
        `The step name "${name}" is used twice. Give each step and sleep its own, as with the index of a loop.`,
      )
    }
    this.#given.add(name)
  }

  ofQuestion(text: string, { id, scope }: { id?: string; scope?: string }): string {
    if (id !== undefined) checkName('The id of a question', id)
    const content = digest(['ask', id === undefined ? text : { id }, scope])
    return `q-${digest([content, this.#count(content)])}`
  }

  ofCall(call: ChildCall): string {
    const { id } = call.options
    if (id !== undefined) checkName('The id of a call', id)
    const callee = calleeOf(call)
    const parts = id === undefined ? [callee, canonicalJson(call.input)] : [id]
    const content = digest(['call', ...parts])
    const count = this.#count(content)
    if (id !== undefined && count === 1) return id
    return `${clip(id ?? callee)}#${content}#${count}`
  }

  ofTool({ name, input, id }: ToolCall): string {
    const content = digest(['tool', name, id ?? [canonicalJson(input)]])
    return `${clip(name)}#${content}#${this.#count(content)}`
  }

  /** An approval is for one call with one input, even from a model that reuses its ids. */
  ofApproval(callId: string, tool: string, input: unknown): string {
    const content = digest([callId, tool, input])
    return `approval#${content}#${this.#count(content)}`
  }

  #count(content: string): number {
    const count = (this.#counts.get(content) ?? 0) + 1
    this.#counts.set(content, count)
    return count
  }
}

function checkName(subject: string, name: unknown): void {
  if (typeof name !== 'string') throw misuse(`${subject} must be a string.`)
  if (name.length <= MAX_STEP_NAME_LENGTH) return
  throw misuse(
    `${subject} may have ${MAX_STEP_NAME_LENGTH} characters, and "${clip(name, 60)}" has ${name.length}. Shorten it.`,
  )
}
