import type { z } from 'zod'
import { toJsonSchema } from '../protocol/define-contract.js'
import { clip, describeDetails } from '../protocol/json.js'
import type { Question } from '../protocol/messages.js'
import { parse } from './action.js'
import { AgentError } from './agent-error.js'
import type { AskOptions } from './run.js'

/** What a handler passed to `run.ask`. */
export interface Ask {
  text: string
  schema?: z.ZodType
  options: AskOptions
}

/** What became of a question. */
export type Reply =
  | { value: unknown; user_id?: string }
  /** `unopened`: it was still behind another, so the gateway knows nothing of it. */
  | { closed: 'timeout' | 'withdrawn'; unopened?: true }

interface Waiting {
  question: Question
  resolve: (reply: Reply) => void
  reject: (error: unknown) => void
  /** Stops listening to the signal. */
  release: () => void
  withdrawn?: boolean
}

interface Asker {
  send(event: 'input_required' | 'paperclip_question_closed', payload: object): void
  changed(): void
}

export function toQuestion(question_id: string, { text, schema, options }: Ask): Question {
  const { scope, timeout_ms } = options
  const json = schema && toJsonSchema(schema, 'input', 'run.ask: schema')
  return { question_id, question: text, schema: json, scope, timeout_ms }
}

/** What `run.ask` gives or throws. */
export async function answerOf({ text, schema, options }: Ask, reply: Reply): Promise<unknown> {
  // Its text may be for a supervisor alone, while the run's user sees the failure.
  const subject = options.scope ? 'the question' : `the question "${clip(text)}"`
  if ('closed' in reply) {
    throw reply.closed === 'timeout'
      ? new AgentError(`Nobody answered ${subject} in time.`, { code: 'timeout' })
      : new AgentError(`The handler withdrew ${subject}.`, { code: 'cancelled' })
  }
  const { user_id } = reply
  if (user_id === undefined && (options.scope || options.with_user)) {
    const message = `The gateway did not say who answered ${subject}. Upgrade it, to use scope or with_user.`
    throw new AgentError(message, { code: 'forbidden' })
  }
  const parsed = await parse(schema, reply.value)
  if (!parsed.details) return options.with_user ? { value: parsed.value, user_id } : parsed.value
  const { details } = parsed
  const message = `The answer does not fit its question: ${describeDetails('value', details)}.`
  throw new AgentError(message, { code: 'invalid_payload', details })
}

/** An attempt's questions. Only the first in the queue is open. */
export class Questions {
  readonly #asker: Asker
  readonly #queue: Waiting[] = []
  /** A durable run's question outlives its attempt, so a reply may come before the replay asks. */
  readonly #early?: Map<unknown, Reply>

  constructor(asker: Asker, durable: boolean) {
    this.#asker = asker
    if (durable) this.#early = new Map()
  }

  get openId(): string | undefined {
    return this.#queue[0]?.question.question_id
  }

  /** The gateway has yet to say whether an answer came first. */
  get withdrawing(): boolean {
    return this.#queue[0]?.withdrawn === true
  }

  ask(question: Question, signal?: AbortSignal): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const early = this.#early?.get(question.question_id)
      if (early || signal?.aborted) return resolve(early ?? { closed: 'withdrawn' })
      const withdraw = () => this.#withdraw(waiting)
      const release = () => signal?.removeEventListener('abort', withdraw)
      const waiting = { question, resolve, reject, release }
      signal?.addEventListener('abort', withdraw)
      if (this.#queue.push(waiting) === 1) this.#open()
    })
  }

  /** Ignores a reply to a question that is over, and so a repeat. */
  settle(question_id: unknown, reply: Reply): void {
    const at = this.#queue.findIndex(({ question }) => question.question_id === question_id)
    if (at === 0 || (at > 0 && this.#early)) this.#remove(at, reply)
    else this.#early?.set(question_id, reply)
  }

  clear(): void {
    for (const { release } of this.#queue.splice(0)) release()
  }

  #withdraw(waiting: Waiting): void {
    const at = this.#queue.indexOf(waiting)
    if (at > 0) return this.#remove(at, { closed: 'withdrawn', unopened: true })
    waiting.withdrawn = true
    this.#asker.send('paperclip_question_closed', { question_id: waiting.question.question_id })
  }

  #remove(at: number, reply: Reply): void {
    const [waiting] = this.#queue.splice(at, 1)
    waiting!.release()
    waiting!.resolve(reply)
    if (at === 0) this.#open()
  }

  #open(): void {
    while (this.#queue[0]) {
      try {
        this.#asker.send('input_required', this.#queue[0].question)
        break
      } catch (error) {
        const { release, reject } = this.#queue.shift()!
        release()
        reject(error)
      }
    }
    this.#asker.changed()
  }
}
