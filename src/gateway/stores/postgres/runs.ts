import { clip } from '../../../protocol/json.js'
import type { Callback } from '../../backends/backend.js'
import type { AnswerSignal, CancelSignal, Entry, Run, RunKey, RunRequest } from '../../runs/run.js'
import { findInBlocks, hasPeriod, type Span } from '../blocks.js'
import { fromChunk, fromStepChunk, PAGE_BYTES, PAGE_CHUNKS, type Chunk } from '../chunks.js'
import { pageOf, type Numbered } from '../paging.js'
import { pageOfQuestions } from '../questions.js'
import type { Listener, QuestionFilter, RunFilter, RunStore } from '../store.js'
import { Batcher, type Call } from './batcher.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { blocksFor, listing } from './listing.js'
import type { News } from './news.js'
import { RUNS_A_STEP } from './routines/erasure.js'
import { keyOf, rowColumns, toMoment, toRun, type Row } from './rows.js'

/** The epoch is null once the run has ended. */
type RowWithEpoch = Row & { id: string; epoch: number | null }

/** Removes the journals, steps and turns of whatever has been erased, in small steps. */
export async function removeErased(commits: Commits): Promise<void> {
  while (await commits.change<boolean>('remove_erased', {}));
}

/** Stored runs: reading them, finding them, leaving them signals, and erasing them. */
export class PostgresRuns implements RunStore {
  readonly #connection: Connection
  readonly #commits: Commits
  readonly #news: News
  readonly #schema: string
  readonly #reads = new Batcher<string>((calls) => this.#readRows(calls))

  constructor(connection: Connection, commits: Commits, news: News) {
    this.#connection = connection
    this.#commits = commits
    this.#news = news
    this.#schema = connection.schema
  }

  async get(id: string): Promise<Numbered | undefined> {
    const row = await this.rowOf(id)
    return row && toRun(row)
  }

  /** A later call never gives an older row. */
  rowOf(id: string): Promise<RowWithEpoch | undefined> {
    // At once, since a gateway that stops gives its callers only one more turn for their replies.
    if (this.#connection.closed) return Promise.reject(this.#connection.failure!)
    return this.#reads.add(keyOf(id))
  }

  async request(key: RunKey): Promise<RunRequest | undefined> {
    const [found] = await this.#partsOf<{ body: string }>(key, 'body', 'requests')
    return found && (JSON.parse(found.body) as RunRequest)
  }

  async read(key: RunKey, after: number): Promise<Entry[]> {
    return (await this.#page(key, 'chunks', after)).flatMap((chunk) => fromChunk(chunk, after))
  }

  async steps(key: RunKey, after: number): Promise<string[]> {
    return (await this.#page(key, 'steps', after)).flatMap((chunk) => fromStepChunk(chunk, after))
  }

  asking(filter: QuestionFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    const first = (test: string): string => `SELECT asked_at, n FROM ${this.#schema}.questions
      WHERE ${test} AND (asked_at, n) > ($1, $2) ORDER BY asked_at, n LIMIT $3`
    return pageOfQuestions(filter, (audiences, place, limit) => {
      const questions = audiences
        ? `unnest($4::text[]) one, LATERAL (${first('audience = one')})`
        : `(${first('true')})`
      return this.#select(
        `JOIN (SELECT asked_at, n FROM ${questions} found ORDER BY asked_at, n LIMIT $3) asked USING (n)
        ORDER BY asked_at, n`,
        [...place, limit, ...(audiences ? [audiences.map(keyOf)] : [])],
      )
    })
  }

  async *inFlight(): AsyncIterable<Run[]> {
    const live = await this.#connection.query<{ n: number }>(
      `SELECT n FROM ${this.#schema}.granted UNION ALL SELECT n FROM ${this.#schema}.waiting`,
    )
    for (let at = 0; at < live.length; at += RUNS_A_STEP) {
      const numbers = live.slice(at, at + RUNS_A_STEP).map(({ n }) => n)
      yield (await this.#select('WHERE n = ANY ($1)', [numbers])).filter((run) => run.state.sent)
    }
  }

  async list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    const schema = this.#schema
    const find = (one: RunFilter, span: Span) => this.#select(...listing(schema, one, span))
    if (filter.id_prefix) return pageOf(filter, (one, before) => find(one, { from: 0, before }))
    if (!hasPeriod(filter) && filter.action === undefined) {
      return pageOf(filter, (one, before) => find(one, { before }))
    }
    const [found] = await this.#connection.query<{ blocks: number[] }>(...blocksFor(schema, filter))
    return pageOf(filter, (one, before) => findInBlocks(found!.blocks, one, before, find))
  }

  async cached(key: string): Promise<Run | undefined> {
    const clauses = 'WHERE cache_key = $1 ORDER BY ended_at DESC LIMIT 1'
    return (await this.#select(clauses, [keyOf(key)]))[0]
  }

  subscribe(id: string | undefined, listener: Listener): () => void {
    return this.#news.listeners.add(id, listener)
  }

  async cancelEarly(id: string, user: string, { reason }: CancelSignal): Promise<void> {
    const signal = JSON.stringify({ reason: reason && clip(reason) })
    await this.#commits.change('cancel_early', { id: keyOf(id), user_id: keyOf(user), signal })
  }

  async answer({ id, created_at }: RunKey, signal: AnswerSignal, value: unknown): Promise<boolean> {
    const texts = { signal: JSON.stringify(signal), body: JSON.stringify({ value }) }
    const args = { id: keyOf(id), created_at, seq: signal.seq, ...texts }
    return (await this.#commits.change('answer_run', args)) === true
  }

  async answerValue(key: RunKey, seq: number): Promise<{ value: unknown } | undefined> {
    const [found] = await this.#partsOf<{ seq: number; body: string }>(key, 'seq, body', 'answers')
    return found?.seq === seq ? (JSON.parse(found.body) as { value: unknown }) : undefined
  }

  async callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    await this.#commits.change('call_back', {
      id: keyOf(id),
      attempt,
      body: JSON.stringify(callback),
    })
  }

  async erase(runs: readonly RunKey[]): Promise<void> {
    for (let at = 0; at < runs.length; at += RUNS_A_STEP) {
      const some = runs.slice(at, at + RUNS_A_STEP)
      await this.#erase({ keys: some.map(({ id, created_at }) => ({ id: keyOf(id), created_at })) })
    }
  }

  async sweep(time: number): Promise<void> {
    while ((await this.#erase({ before: toMoment(time) })) === RUNS_A_STEP);
  }

  async #erase(which: object): Promise<number> {
    const commits = this.#commits
    const [count] = await Promise.all([
      commits.change<number>('erase_runs', which),
      removeErased(commits),
    ])
    return count
  }

  async #readRows(calls: Call<string>[]): Promise<void> {
    const schema = this.#schema
    const rows = await this.#connection.query<RowWithEpoch>(
      `SELECT id, ${rowColumns(schema)}, (SELECT epoch FROM ${schema}.live WHERE live.n = runs.n)
      FROM ${schema}.runs WHERE id = ANY ($1::text[])`,
      [calls.map(({ asked }) => asked)],
    )
    const byId = new Map(rows.map((row) => [row.id, row]))
    for (const call of calls) call.resolve(byId.get(call.asked))
  }

  async #select(clauses: string, values: unknown[]): Promise<Numbered[]> {
    const text = `SELECT ${rowColumns(this.#schema)} FROM ${this.#schema}.runs ${clauses}`
    return (await this.#connection.query<Row>(text, values)).map(toRun)
  }

  /** The test for the rows that belong to the run whose key is in the first two parameters. */
  get #ofRun(): string {
    return `n = (SELECT n FROM ${this.#schema}.runs WHERE id = $1 AND created_at = $2)`
  }

  #partsOf<Part>({ id, created_at }: RunKey, columns: string, table: string): Promise<Part[]> {
    const text = `SELECT ${columns} FROM ${this.#schema}.${table} WHERE ${this.#ofRun}`
    return this.#connection.query(text, [keyOf(id), created_at])
  }

  async #page(
    { id, created_at }: RunKey,
    table: 'chunks' | 'steps',
    after: number,
  ): Promise<Chunk[]> {
    const rows = await this.#connection.query<{ last: number; body: string }>(
      `SELECT last, body FROM (
        SELECT last, body, sum(octet_length(body)) OVER (ORDER BY last) - octet_length(body) AS before
        FROM ${this.#schema}.${table} WHERE ${this.#ofRun} AND last > $3::bigint ORDER BY last LIMIT ${PAGE_CHUNKS}
      ) sized WHERE before < ${PAGE_BYTES} ORDER BY last`,
      [keyOf(id), created_at, after],
    )
    return rows.map(({ last, body }) => [last, body])
  }
}
