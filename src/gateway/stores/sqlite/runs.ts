import type { Callback } from '../../backends/backend.js'
import {
  hasEnded,
  type AnswerSignal,
  type CancelSignal,
  type Entry,
  type Run,
  type RunKey,
  type RunRequest,
} from '../../runs/run.js'
import { findInBlocks, hasPeriod, type Span } from '../blocks.js'
import { pageOf } from '../paging.js'
import { pageOfQuestions } from '../questions.js'
import type { Listener, QuestionFilter, RunFilter, RunStore } from '../store.js'
import { liveOrParked, type Parts } from './parts.js'
import type { Tables } from './tables.js'

export class SqliteRuns implements RunStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async get(id: string): Promise<Run | undefined> {
    const live = this.#parts.live.get(id)
    return live ? live.durable : this.#parts.file.read((tables) => tables.find(id))
  }

  async request(key: RunKey): Promise<RunRequest | undefined> {
    return this.#about(key, (tables, n) => tables.request(n))
  }

  async read(key: RunKey, after: number): Promise<Entry[]> {
    return this.#about(key, (tables, n) => tables.read(n, after)) ?? []
  }

  async steps(key: RunKey, after: number): Promise<string[]> {
    return this.#about(key, (tables, n) => tables.steps(n, after)) ?? []
  }

  async asking(filter: QuestionFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    const { file } = this.#parts
    return pageOfQuestions(filter, (...wanted) => file.read((tables) => tables.asking(...wanted)))
  }

  async *inFlight(): AsyncIterable<Run[]> {
    const runs = [...this.#parts.live.values()]
    yield runs.flatMap(({ durable }) => (durable?.state.sent ? [durable] : []))
  }

  async list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    const { file } = this.#parts
    const find = (one: RunFilter, span: Span) => file.read((tables) => tables.list(one, span))
    if (filter.id_prefix || (!hasPeriod(filter) && filter.action === undefined)) {
      return pageOf(filter, (one, before) => find(one, { before }))
    }
    const blocks = file.read((tables) => tables.blocks(filter))
    return pageOf(filter, (one, before) => findInBlocks(blocks, one, before, find))
  }

  async cached(key: string): Promise<Run | undefined> {
    return this.#parts.file.read((tables) => tables.cached(key))
  }

  subscribe(id: string | undefined, listener: Listener): () => void {
    return this.#parts.listeners.add(id, listener)
  }

  async cancelEarly(id: string, user: string, signal: CancelSignal): Promise<void> {
    this.#parts.earlyCancels.add(id, user, signal)
    await this.#parts.commits.next
  }

  async answer(key: RunKey, answer: AnswerSignal, value: unknown): Promise<boolean> {
    const { commits } = this.#parts
    const run = liveOrParked(this.#parts, key)
    if (!run) return false
    const earlier = run.signals.answer
    if (hasEnded(run) || (earlier && earlier.seq >= answer.seq)) {
      // So that the caller can read what stood in its way.
      await commits.written(run)
      return false
    }
    run.answer = { seq: answer.seq, json: JSON.stringify(value ?? null) }
    await commits.signal(run, { answer })
    return true
  }

  async answerValue(key: RunKey, seq: number): Promise<{ value: unknown } | undefined> {
    const run = this.#parts.live.find(key)
    // The run's holder hears of an answer before it is durable.
    if (run?.answer) await this.#parts.commits.written(run)
    return this.#about(key, (tables, n) => tables.answerValue(n, seq))
  }

  async callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    this.#parts.live.get(id)?.lease?.onCallback?.(attempt, callback)
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    await this.#parts.eraser.erase(keys.filter((key) => !this.#parts.live.find(key)))
  }

  async sweep(time: number): Promise<void> {
    this.#parts.earlyCancels.expire()
    await this.#parts.eraser.sweep(time)
  }

  /** Reads something of a run, if it is stored. */
  #about<Result>(key: RunKey, read: (tables: Tables, n: number) => Result): Result | undefined {
    return this.#parts.file.read((tables) => {
      const n = this.#parts.live.find(key)?.durable?.n ?? tables.numberOf(key)
      return n === undefined ? undefined : read(tables, n)
    })
  }
}
