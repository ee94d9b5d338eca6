/** The tool calls that a model asks for, put together from a stream's pieces. */
import { isObject } from '../../../protocol/json.js'
import type { Job } from '../foreign/service.js'
import { tryJson } from '../json-replies.js'

export interface ToolCall {
  id: string
  type: 'function'
  function: { name: string; arguments: string }
}

const NOT_RUN = 'The tool was not run: a model server runs no tools.'
const MAX_NAME = 256

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '')

export class ToolCalls {
  readonly #all: ToolCall[] = []
  readonly #byIndex = new Map<unknown, ToolCall>()

  /** Gives how many bytes the calls grew by. Gemini has no `index`, so a new id begins a call too. */
  add(piece: unknown): number {
    if (!isObject(piece) || !isObject(piece.function)) return 0
    const id = textOf(piece.id).slice(0, MAX_NAME)
    const name = textOf(piece.function.name).slice(0, MAX_NAME)
    const text = textOf(piece.function.arguments)
    const known = this.#byIndex.get(piece.index)
    if (known && !(name && id && id !== known.id)) {
      known.function.arguments += text
      return Buffer.byteLength(text)
    }
    const call: ToolCall = {
      id: id || `call_${this.#all.length + 1}`,
      type: 'function',
      function: { name: name || 'unnamed', arguments: text },
    }
    this.#all.push(call)
    this.#byIndex.set(piece.index, call)
    return Buffer.byteLength(JSON.stringify(call))
  }

  /** Shows each call as failed, so that no reader, and no later turn, takes it for done. */
  report(job: Job): ToolCall[] {
    for (const { id, function: asked } of this.#all) {
      const { name } = asked
      const input = [tryJson(asked.arguments)].find(isObject)
      job.emit('paperclip_tool', { id, name, status: 'running', input })
      job.emit('paperclip_tool', { id, name, status: 'failed', error: NOT_RUN })
    }
    return this.#all
  }
}
