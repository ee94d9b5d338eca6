import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { closesQuestion } from '../../../protocol/fold.js'
import type { OpenQuestion, Question, QuestionPage } from '../../../protocol/messages.js'
import { mayAnswer, type Caller } from '../caller.js'
import type { Entry, RunHeader } from '../run.js'
import { listQuestions, type PageQuery, type Source } from './open-questions.js'

/** The changes of this long share one reading of the page. */
const REST_MS = 100

/** Every watch is handed the same event, so it is parsed once. */
const parsed = new WeakMap<Entry, Pick<Question, 'scope' | 'paperclip_id'>>()

function audienceOf(asking: Entry): Pick<Question, 'scope' | 'paperclip_id'> {
  if (!parsed.has(asking)) {
    const { scope, paperclip_id } = (JSON.parse(asking.json) as { payload: Question }).payload
    parsed.set(asking, { scope, paperclip_id })
  }
  return parsed.get(asking)!
}

/**
 * One page of a caller's open questions, kept up to date. An event only says that the page is to be
 * read again, so the list alone decides who sees what, and nothing piles up for a slow reader.
 */
export class QuestionWatch {
  readonly #source: Source
  readonly #caller: Caller
  readonly #query: PageQuery
  readonly #unsubscribe: () => void
  /** The runs that are on the page or first beyond it, and a digest of the page. */
  #shown = new Set<string>()
  #digest?: string
  /** While the page is being read: the runs whose questions may have closed meanwhile. */
  #closing?: Set<string>
  #stale = true
  #closed = false
  #wake?: () => void

  constructor(source: Source, caller: Caller, query: PageQuery) {
    this.#source = source
    this.#caller = caller
    this.#query = query
    this.#unsubscribe = source.runs.subscribe(undefined, {
      entries: (entries, run) => entries.forEach((entry) => this.#hear(entry, run)),
      trouble: () => this.#outdate(),
    })
  }

  /** Sends the page as JSON, and again after each change, until the watch is closed. */
  async follow(send: (json: string) => Promise<void>): Promise<void> {
    while (!this.#closed) {
      if (!this.#stale) await new Promise<void>((resolve) => (this.#wake = resolve))
      else await this.#sendIfChanged(send).then(() => sleep(REST_MS))
    }
  }

  close(): void {
    this.#closed = true
    this.#unsubscribe()
    this.#wake?.()
  }

  #hear(entry: Entry, run: RunHeader): void {
    if (entry.event === 'input_required') {
      const { scope, paperclip_id: child } = audienceOf(entry)
      if (!child && mayAnswer(this.#caller, run, scope)) this.#outdate()
    } else if (closesQuestion(entry)) {
      this.#closing?.add(run.id)
      if (this.#shown.has(run.id)) this.#outdate()
    }
  }

  #outdate(): void {
    this.#stale = true
    this.#wake?.()
  }

  /** When this one closes, the page may no longer have a `next_cursor`. */
  async #firstBeyond({ next_cursor: cursor }: QuestionPage): Promise<OpenQuestion[]> {
    if (cursor === null) return []
    return (await listQuestions(this.#source, this.#caller, { limit: 1, cursor })).questions
  }

  async #sendIfChanged(send: (json: string) => Promise<void>): Promise<void> {
    this.#stale = false
    const closing = (this.#closing = new Set())
    const page = await listQuestions(this.#source, this.#caller, this.#query)
    const beyond = await this.#firstBeyond(page)
    this.#closing = undefined
    const ids = [...page.questions, ...beyond].map(({ paperclip_id }) => paperclip_id)
    this.#shown = new Set(ids)
    if (ids.some((id) => closing.has(id))) this.#outdate()

    const json = JSON.stringify(page)
    const before = this.#digest
    this.#digest = createHash('sha256').update(json).digest('base64')
    if (this.#digest !== before && !this.#closed) return send(json)
  }
}
