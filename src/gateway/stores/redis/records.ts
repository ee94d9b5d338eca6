/** Stored runs: reading them, finding them through their indexes, and erasing them. */
import {
  hasEnded,
  isSameRun,
  type Entry,
  type Run,
  type RunHeader,
  type RunKey,
  type RunRequest,
  type RunState,
  type Signals,
} from '../../runs/run.js'
import type { RunFilter } from '../wide-store.js'
import { fromChunk, type Chunk } from '../chunks.js'
import { pageOf, type Numbered } from '../paging.js'
import type { Connection } from './connection.js'

const STEP = 100

type Field = string | null | undefined
export type Row = [n: string, header: string, state: string, cancel?: Field, answer?: Field]
type Facets = Partial<Record<keyof typeof FACETS, string>>

/** What a list can ask for. */
const FACETS = {
  traceback_id: ({ state }: Stored) => (state.past ?? []).map((past) => past.traceback_id),
  parent_id: ({ header }: Stored) => [header.parent?.id],
  session_id: ({ header }: Stored) => [header.session_id],
  visible_to: ({ header }: Stored) => [header.visible_to],
  status: ({ state }: Stored) => [state.status],
  user: ({ header }: Stored) => [header.user],
  agent_id: ({ header }: Stored) => [header.agent_id],
}
const NAMES = Object.keys(FACETS) as (keyof typeof FACETS)[]

type Stored = Pick<Run, 'header' | 'state'>

export const toSignals = (cancel: Field, answer: Field): Signals => ({
  cancel: cancel ? (JSON.parse(cancel) as Signals['cancel']) : undefined,
  answer: answer ? (JSON.parse(answer) as Signals['answer']) : undefined,
})

export const toRun = ([n, header, state, cancel, answer]: [...Row, ...unknown[]]): Numbered => ({
  n: Number(n),
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: toSignals(cancel, answer),
})

export class Records {
  readonly #connection: Connection
  readonly #prefix: string

  constructor(connection: Connection) {
    this.#connection = connection
    this.#prefix = connection.prefix
  }

  /** The indexes that hold a run under these names. */
  indexesOf(run: Stored, names = NAMES): string[] {
    return names.flatMap((name) => FACETS[name](run).flatMap((it) => this.#index(name, it) ?? []))
  }

  cacheIndex(key: string): string {
    return `${this.#prefix}by:cache:${key}`
  }

  fields(id: string, ...names: string[]): Promise<(string | null)[]> {
    return this.#connection.use((redis) => redis.hmget(`${this.#prefix}run:${id}`, ...names))
  }

  async get(id: string): Promise<Numbered | undefined> {
    const row = await this.fields(id, 'n', 'header', 'state', 'cancel', 'answer')
    return row[0] ? toRun(row as Row) : undefined
  }

  async request(key: RunKey): Promise<RunRequest | undefined> {
    const [header, request] = await this.fields(key.id, 'header', 'request')
    return request && isSameRun(JSON.parse(header!) as RunHeader, key)
      ? (JSON.parse(request) as RunRequest)
      : undefined
  }

  async read({ id, created_at }: RunKey, after: number): Promise<Entry[]> {
    const chunks = await this.#connection.script<Chunk[]>('read', id, created_at, after)
    return chunks.flatMap((chunk) => fromChunk(chunk, after))
  }

  /** The body of the chunk that ends at `last`, unless the run has been erased. */
  async chunk({ id, created_at }: RunKey, last: number): Promise<string | undefined> {
    return (await this.#connection.script<Chunk[]>('read', id, created_at, last - 1))[0]?.[1]
  }

  list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }> {
    return pageOf(filter, (one, before) => this.#find(one, before))
  }

  async cached(key: string): Promise<Run | undefined> {
    return (await this.#scan(this.cacheIndex(key), '+inf', 1))[0]
  }

  async erase(keys: readonly RunKey[]): Promise<void> {
    const found = await Promise.all(keys.map(({ id }) => this.get(id)))
    const runs = found.filter((run, index) => run && isSameRun(run.header, keys[index]!))
    // One that ends in the meantime joins indexes that this reading of it does not name.
    await this.#erase(runs.filter((run) => run !== undefined).filter(hasEnded))
  }

  async sweep(time: number): Promise<void> {
    for (let more = true; more;) {
      const runs = await this.#scan(`${this.#prefix}ended`, time, STEP)
      await this.#erase(runs)
      more = runs.length > 0
    }
  }

  async #find(filter: RunFilter, before: number): Promise<Numbered[]> {
    const wanted: Facets = filter
    const given = NAMES.filter((name) => wanted[name] !== undefined)
    const index = await this.#smallest(given.flatMap((it) => this.#index(it, wanted[it]) ?? []))
    const fits = (run: Run) =>
      given.every((it) => FACETS[it](run).some((has) => has === wanted[it]))

    const found: Numbered[] = []
    let [below, count] = [before, filter.limit]
    while (found.length < filter.limit) {
      const runs = await this.#scan(index, below, count)
      found.push(...runs.filter(fits))
      if (runs.length < count) break
      ;[below, count] = [runs.at(-1)!.n, STEP]
    }
    return found
  }

  async #smallest(indexes: string[]): Promise<string> {
    if (indexes.length < 2) return indexes[0] ?? `${this.#prefix}all`
    const sizes = await this.#connection.use((redis) =>
      Promise.all(indexes.map((index) => redis.zcard(index))),
    )
    return indexes[sizes.indexOf(Math.min(...sizes))]!
  }

  async #erase(runs: readonly Numbered[]): Promise<void> {
    const everyone = [`${this.#prefix}all`, `${this.#prefix}ended`]
    const erased = runs.map((run) => {
      const cache = run.state.cache_key ? [this.cacheIndex(run.state.cache_key)] : []
      const indexes = [...everyone, ...cache, ...this.indexesOf(run)]
      return this.#connection.script('erase', run.header.id, run.n, ...indexes)
    })
    await Promise.all(erased)
  }

  async #scan(index: string, below: number | string, count: number): Promise<Numbered[]> {
    return (await this.#connection.script<Row[]>('scan', index, below, count)).map(toRun)
  }

  /** Users' strings are indexed as JSON, which keeps lone surrogates distinct. */
  #index(name: keyof Facets, value: string | undefined): string | undefined {
    // Most runs are completed, so the other indexes find those soon enough.
    if (value === undefined || (name === 'status' && value === 'completed')) return undefined
    return `${this.#prefix}by:${name}:${name === 'status' ? value : JSON.stringify(value)}`
  }
}
