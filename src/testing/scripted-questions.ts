import type { Reply } from '../agent/questions.js'
import type { Question } from '../protocol/messages.js'
import type { MemoryFiles } from './memory-files.js'

/** Return this from `onAsk` to leave a question open, until it times out or is withdrawn. */
export const noAnswer: unique symbol = Symbol('noAnswer')

class Answer {
  readonly user_id: string
  readonly value: unknown

  constructor(user_id: string, value: unknown) {
    this.user_id = user_id
    this.value = value
  }
}

/** Return this from `onAsk` to say who answers. */
export const answerFrom = (user_id: string, value: unknown): unknown => new Answer(user_id, value)

interface Setup {
  onAsk?: (question: Question) => unknown
  files: MemoryFiles
  /** The run's own user, if the test names one. */
  owner: unknown
  /** Whether sleeps may end before a question's time runs out. */
  durable: boolean
  now(): number
  /** `named`: the test or the question says who answers, so the event does too. */
  onReply(question_id: string, reply: Reply, named: boolean): void
}

/** The questions of a run under `runAction`. A scripted answer takes none of the run's time. */
export class ScriptedQuestions {
  readonly #setup: Setup
  #open?: { id: string; expiry: number; ignored: boolean; timer?: NodeJS.Timeout }
  #lastClosed?: string

  constructor(setup: Setup) {
    this.#setup = setup
  }

  /** A replay may ask again what is still open, or has only just closed. */
  knows({ question_id }: Question): boolean {
    return question_id === this.#open?.id || question_id === this.#lastClosed
  }

  /** When the question's time runs out. Undefined until the script has left it unanswered. */
  expiryOf(question_id: string): number | undefined {
    return this.#open?.id === question_id && this.#open.ignored ? this.#open.expiry : undefined
  }

  async ask(question: Question): Promise<void> {
    const { question_id: id, question: text, scope, timeout_ms = Infinity } = question
    const { onAsk, owner, durable } = this.#setup
    if (!onAsk) throw new TypeError(`The handler asked "${text}". Give runAction an onAsk.`)
    this.stop()
    const timeOut = () => this.close(id, { closed: 'timeout' })
    const timer = timeout_ms < 2 ** 31 ? setTimeout(timeOut, timeout_ms) : undefined
    const expiry = this.#setup.now() + timeout_ms
    const open = { id, expiry, ignored: false, timer }
    this.#open = open

    const given = await onAsk(question)
    if (given === noAnswer) {
      open.ignored = true
      return durable || expiry === Infinity ? undefined : timeOut()
    }
    const usual = scope ? 'supervisor' : typeof owner === 'string' ? owner : 'local'
    const { user_id, value } = given instanceof Answer ? given : new Answer(usual, given)
    if (value === undefined) throw new TypeError(`onAsk gave no answer to "${text}".`)
    if (scope && user_id === owner && owner !== 'local') {
      throw new TypeError(`"${text}" is for a supervisor, so the run's own user may not answer it.`)
    }
    const reply = { value: await this.#setup.files.attach(value), user_id }
    this.close(id, reply, given instanceof Answer || !!scope || owner !== undefined)
  }

  close(question_id: string, reply: Reply, named = false): void {
    if (this.#open?.id !== question_id) return
    this.stop()
    this.#lastClosed = question_id
    this.#setup.onReply(question_id, reply, named)
  }

  stop(): void {
    clearTimeout(this.#open?.timer)
    this.#open = undefined
  }
}
