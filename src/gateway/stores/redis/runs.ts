import { clip } from '../../../protocol/json.js'
import { GRACE_MS } from '../../../protocol/limits.js'
import type { Callback } from '../../backends/backend.js'
import {
  hasEnded,
  isSameRun,
  type AnswerSignal,
  type CancelSignal,
  type Entry,
  type Run,
  type RunHeader,
  type RunKey,
  type RunRequest,
} from '../../runs/run.js'
import { findInBlocks, hasPeriod, periodOf, type Span } from '../blocks.js'
import { fromChunk, fromStepChunk, type Chunk } from '../chunks.js'
import { holderKey } from '../file-store.js'
import { pageOf, type Numbered } from '../paging.js'
import { pageOfQuestions } from '../questions.js'
import type { Listener, QuestionFilter, RunFilter, RunStore } from '../store.js'
import type { Connection } from './connection.js'
import { releaseRest } from './files.js'
import { fits, Indexes, questionPlace } from './indexes.js'
import type { Notifications } from './notifications.js'
import { ROW_FIELDS, toRun, type Row } from './rows.js'

const STEP = 100

export const earlyCancelKey = (prefix: string, id: string, user: string): string =>
  `${prefix}early:${id}:${JSON.stringify(user)}`

/** Stored runs: reading them, finding them, leaving them signals, and erasing them. */
export class RedisRuns implements RunStore {
  readonly indexes: Indexes
  readonly #connection: Connection
  readonly #notifications: Notifications

  constructor(connection: Connection, notifications: Notifications) {
    this.indexes = new Indexes(connection.prefix)
    this.#connection = connection
    this.#notifications = notifications
  }

  async get(id: string): Promise<Numbered | undefined> {
    const row = await this.#connection.use((redis) => redis.hmget(this.#key(id), ...ROW_FIELDS))
    return row[0] ? toRun(row as Row) : undefined
  }

  /** Fields of the run's hash. Gives none once the run is erased. */
  async fields(key: RunKey, ...names: string[]): Promise<(string | null)[]> {
    const [header, ...values] = await this.#connection.use((redis) =>
      redis.hmget(this.#key(key.id), 'header', ...names),
    )
    return header && isSameRun(JSON.parse(header) as RunHeader, key) ? values : []
  }

  async request(key: RunKey): Promise<RunRequest | undefined> {
    const [request] = await this.fields(key, 'request')
    return request ? (JSON.parse(request) as RunRequest) : undefined
  }

  async read({ id, created_at }: RunKey, after: number): Promise<Entry[]> {
    const chunks = await this.#connection.script<Chunk[]>('read', id, created_at, after)
    return chunks.flatMap((chunk) => fromChunk(chunk, after))
  }

  async steps({ id, created_at }: RunKey, after: number): Promise<string[]> {
    const chunks = await this.#connection.script<Chunk[]>('steps', id, created_at, after)
    return chunks.flatMap((chunk) => fromStepChunk(chunk, after))
  }

  asking(filter: QuestionFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    return pageOfQuestions(filter, async (audiences, [asked_at, n], limit) => {
      const indexes = audiences?.map((one) => this.indexes.asking(one)) ?? [this.indexes.asking()]
      const from = questionPlace([asked_at, n + 1])
      return (await this.#connection.script<Row[]>('asking', from, limit, ...indexes)).map(toRun)
    })
  }

  async *inFlight(): AsyncIterable<Run[]> {
    const { prefix } = this.#connection
    const ids = await this.#connection.use((redis) => redis.zrange(`${prefix}live`, '0', '-1'))
    for (let at = 0; at < ids.length; at += STEP) {
      const runs = await Promise.all(ids.slice(at, at + STEP).map((id) => this.get(id)))
      yield runs.flatMap((run) => (run?.state.sent ? [run] : []))
    }
  }

  list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    return pageOf(filter, (one, before) => this.#find(one, before))
  }

  async cached(key: string): Promise<Run | undefined> {
    return (await this.#scan(this.indexes.cache(key), '+inf', 1))[0]
  }

  subscribe(id: string | undefined, listener: Listener): () => void {
    return this.#notifications.listeners.add(id, listener)
  }

  async cancelEarly(id: string, user: string, { reason }: CancelSignal): Promise<void> {
    const key = earlyCancelKey(this.#connection.prefix, id, user)
    const signal = JSON.stringify({ reason: reason && clip(reason) })
    await this.#connection.use((redis) => redis.set(key, signal, 'PX', GRACE_MS))
  }

  async answer({ id, created_at }: RunKey, signal: AnswerSignal, value: unknown): Promise<boolean> {
    const texts = [JSON.stringify(signal), JSON.stringify({ value })]
    return (await this.#connection.script('answer', id, created_at, signal.seq, ...texts)) === 1
  }

  async answerValue(key: RunKey, seq: number): Promise<{ value: unknown } | undefined> {
    const { id, created_at } = key
    const text = await this.#connection.script<string | null>('answerValue', id, created_at, seq)
    return text ? (JSON.parse(text) as { value: unknown }) : undefined
  }

  callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    return this.#notifications.callBack(id, attempt, callback)
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    const found = await Promise.all(keys.map(({ id }) => this.get(id)))
    const runs = found.filter((run, index) => run && isSameRun(run.header, keys[index]!))
    // One that ends in the meantime joins indexes that this reading of it does not name.
    await this.#erase(runs.filter((run) => run !== undefined).filter(hasEnded))
  }

  async sweep(time: number): Promise<void> {
    for (let more = true; more;) {
      const runs = await this.#scan(this.indexes.ended, time, STEP)
      await this.#erase(runs)
      more = runs.length > 0
    }
  }

  async #find(filter: RunFilter, before: number): Promise<Numbered[]> {
    const indexes = await this.#bySize(this.indexes.covering(filter))
    const find = (one: RunFilter, span: Span) => this.#findIn(indexes, one, span)
    if (!hasPeriod(filter)) return find(filter, { before })
    return findInBlocks(await this.#blocks(filter), filter, before, find)
  }

  /** The blocks that reach into the filter's period. */
  async #blocks(filter: RunFilter): Promise<number[]> {
    const [since, until] = periodOf(filter)
    const [lateEnough, earlyEnough] = await this.#connection.use((redis) =>
      Promise.all([
        redis.zrangebyscore(this.indexes.latest, since, '+inf'),
        redis.zrangebyscore(this.indexes.earliest, '-inf', `(${until}`),
      ]),
    )
    const early = new Set(earlyEnough)
    return lateEnough.filter((block) => early.has(block)).map(Number)
  }

  async #findIn(indexes: string[], filter: RunFilter, span: Span): Promise<Numbered[]> {
    const found: Numbered[] = []
    let [below, count]: [number | string | null, number] = [span.before, filter.limit]
    while (below !== null && found.length < filter.limit) {
      const values = [span.from ?? 0, below, count, filter.id_prefix ?? '', ...indexes]
      const step: [string | null, Row[]] = await this.#connection.script('find', ...values)
      found.push(...step[1].map(toRun).filter((run) => fits(run, filter)))
      ;[below, count] = [step[0], STEP]
    }
    return found
  }

  /** The smallest first. */
  async #bySize(indexes: string[]): Promise<string[]> {
    if (indexes.length === 1) return indexes
    const sizes = await this.#connection.use((redis) =>
      Promise.all(indexes.map((index) => redis.zcard(index))),
    )
    return indexes.toSorted((a, b) => sizes[indexes.indexOf(a)]! - sizes[indexes.indexOf(b)]!)
  }

  async #erase(runs: readonly Numbered[]): Promise<void> {
    const erased = runs.map(async (run) => {
      const cache = run.state.cache_key ? [this.indexes.cache(run.state.cache_key)] : []
      const indexes = [this.indexes.ended, ...cache, ...this.indexes.of(run)]
      const values = [run.header.id, run.n, holderKey(run.header), ...indexes]
      if (await this.#connection.script('erase', ...values))
        await releaseRest(this.#connection, run.header)
    })
    await Promise.all(erased)
  }

  async #scan(index: string, below: number | string, count: number): Promise<Numbered[]> {
    return (await this.#connection.script<Row[]>('scan', index, below, count)).map(toRun)
  }

  #key(id: string): string {
    return `${this.#connection.prefix}run:${id}`
  }
}
