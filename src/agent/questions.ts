import type { z } from 'zod'
import { toJsonSchema } from '../protocol/define-contract.js'
import { describeDetails } from '../protocol/json.js'
import type { Question } from '../protocol/messages.js'
import { parse } from './action.js'
import { AgentError } from './agent-error.js'

interface Waiting {
  question: Question
  resolve: (value: unknown) => void
  reject: (error: unknown) => void
}

/** An attempt's questions. Only the first in the queue is open. */
export class Questions {
  readonly #attempt: number
  readonly #send: (question: Question) => void
  readonly #queue: Waiting[] = []
  #count = 0

  constructor(attempt: number, send: (question: Question) => void) {
    this.#attempt = attempt
    this.#send = send
  }

  async ask(text: string, schema?: z.ZodType): Promise<unknown> {
    const question = {
      question_id: `q-${this.#attempt}-${++this.#count}`,
      question: text,
      schema: schema && toJsonSchema(schema, 'input', 'run.ask: schema'),
    }
    const value = await new Promise((resolve, reject) => {
      if (this.#queue.push({ question, resolve, reject }) === 1) this.#open()
    })
    const parsed = await parse(schema, value)
    if (!parsed.details) return parsed.value
    const { details } = parsed
    const message = `The answer does not fit its question: ${describeDetails('value', details)}.`
    throw new AgentError(message, { code: 'invalid_payload', details })
  }

  /** Ignores an answer to any but the open question, and so a repeat. */
  answer(question_id: unknown, value: unknown): void {
    const open = this.#queue[0]
    if (!open || open.question.question_id !== question_id) return
    this.#queue.shift()
    open.resolve(value)
    this.#open()
  }

  #open(): void {
    while (this.#queue[0]) {
      try {
        return this.#send(this.#queue[0].question)
      } catch (error) {
        this.#queue.shift()!.reject(error)
      }
    }
  }
}
