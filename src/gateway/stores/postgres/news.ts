/**
 * What gateways tell each other. A commit stores its news under the next numbers, and each gateway
 * reads on from the last number that it has seen. NOTIFY only says to read now, and not at the next poll.
 */
import { refusal } from '../../../protocol/failures.js'
import type { Callback } from '../../backends/backend.js'
import { throughOutage } from '../../retry.js'
import type { RunHeader } from '../../runs/run.js'
import { fromChunk, type Chunk } from '../chunks.js'
import { ConversationListeners } from '../conversations.js'
import { Listeners } from '../listeners.js'
import { queueNameOf } from '../shared/jobs.js'
import type { SharedLeases } from '../shared/leases.js'
import type { Connection } from './connection.js'

const POLL_MS = 250
/** Where no notification can arrive. */
const QUICK_POLL_MS = 40
const ROWS_A_READ = 200
const CHUNKS_A_READ = 256
const BYTES_A_READ = 1024 * 1024

type Events = [kind: 'events', id: string, n: number, last: number]
type Item =
  | Events
  | [kind: 'signal', id: string]
  | [kind: 'callback', id: string, attempt: number]
  | [kind: 'conversation', userDigest: string, id: string]

export interface NewsRow {
  seq: number
  items: Item[]
}

/** A chunk that this gateway has just stored, and so need not read. */
export type Known = [header: RunHeader, chunk: Chunk]

type Unheard = { seq: number; item: Item; chunk?: Known | 'erased' }

export class News {
  readonly listeners = new Listeners()
  /** They are listed under the `digestOf` their user, whose name is then in no news. */
  readonly conversations = new ConversationListeners()
  readonly #connection: Connection
  /** By their numbers, which are all above `#cursor`. */
  readonly #rows = new Map<number, Unheard[]>()
  #holders?: SharedLeases
  #cursor = 0
  #behind = false
  #passing?: Promise<void>
  #polls?: NodeJS.Timeout

  constructor(connection: Connection) {
    this.#connection = connection
    connection.on('down', (error) => this.listeners.trouble(error))
    // Not at the start of an outage, when nothing could be read again.
    connection.on('up', () => this.conversations.trouble())
    connection.on('reset', (error) => {
      this.listeners.trouble(error)
      this.conversations.trouble()
    })
  }

  /** Begins with what is committed from now on. */
  listen(holders: SharedLeases): void {
    const connection = this.#connection
    this.#cursor = connection.newsWhenUp
    this.#holders = holders
    connection.on('message', (queue) => queue || this.#catchUp())
    connection.on('up', () => {
      if (connection.newsWhenUp < this.#cursor) this.#skipTo(connection.newsWhenUp)
      this.#catchUp()
    })
    this.#poll()
  }

  /** Takes the news of this gateway's own commit. It is passed on at once, unless other news comes first. */
  committed(rows: NewsRow[], known: Known[]): void {
    // An id that two changes name, of which the store has taken one, is read back.
    const chunks = new Map<string, Known | undefined>()
    for (const one of known) {
      const name = `${one[1][0]} ${one[0].id}`
      chunks.set(name, chunks.has(name) ? undefined : one)
    }
    for (const { seq, items } of rows) {
      if (seq <= this.#cursor) continue
      const chunkOf = (item: Item) =>
        item[0] === 'events' ? chunks.get(`${item[3]} ${item[1]}`) : undefined
      this.#rows.set(
        seq,
        items.map((item) => ({ seq, item, chunk: chunkOf(item) })),
      )
    }
    this.#passing ??= this.#passOnAll()
  }

  /** Stops polling. Resolves once all that has been received has been passed on. */
  async stop(): Promise<void> {
    clearTimeout(this.#polls)
    await this.#passing
  }

  #poll(): void {
    this.#catchUp()
    this.#polls = setTimeout(() => this.#poll(), this.#connection.listens ? POLL_MS : QUICK_POLL_MS)
  }

  #catchUp(): void {
    this.#behind = true
    this.#passing ??= this.#passOnAll()
  }

  /** If it fails, the next poll goes on from the same place. */
  async #passOnAll(): Promise<void> {
    try {
      do {
        await this.#passOn(this.#takeNext())
        const isGap = this.#rows.size > 0 && !this.#rows.has(this.#cursor + 1)
        if (this.#behind || isGap) await this.#read().catch(() => this.#rows.clear())
      } while (this.#behind || this.#rows.size > 0)
    } catch (error) {
      if (!this.#connection.closed) throw error
    } finally {
      this.#passing = undefined
    }
  }

  #takeNext(): Unheard[] {
    const next: Unheard[][] = []
    for (let row; (row = this.#rows.get(this.#cursor + 1)); this.#rows.delete(++this.#cursor))
      next.push(row)
    return next.flat()
  }

  async #read(): Promise<void> {
    this.#behind = false
    const { schema, listens } = this.#connection
    const [found] = await this.#connection.query<{
      latest: number
      rows: NewsRow[]
      slots: string[]
    }>(
      `SELECT news AS latest,
        (SELECT coalesce(json_agg(next ORDER BY seq), '[]') FROM (
          SELECT seq, items FROM ${schema}.news WHERE seq > $1 ORDER BY seq LIMIT ${ROWS_A_READ}) next) AS rows,
        ARRAY(SELECT DISTINCT agent_id::text FROM ${schema}.handoffs WHERE $2) AS slots
      FROM ${schema}.store`,
      [this.#cursor, !listens],
    )
    const { latest, rows, slots } = found!
    for (const slot of slots) this.#connection.emit('message', queueNameOf(slot))
    const before = (rows[0]?.seq ?? latest + 1) - 1
    if (before !== this.#cursor) this.#skipTo(before)
    for (const { seq, items } of rows) {
      if (!this.#rows.has(seq))
        this.#rows.set(
          seq,
          items.map((item) => ({ seq, item })),
        )
    }
    this.#behind ||= rows.length === ROWS_A_READ
  }

  /** The news in between is gone, or else the server has gone back to an earlier state. */
  #skipTo(seq: number): void {
    this.#cursor = seq
    this.#rows.clear()
    this.#connection.emit(
      'reset',
      refusal('overloaded', 'The gateway has missed changes to its store.'),
    )
  }

  async #passOn(news: Unheard[]): Promise<void> {
    for (const [index, one] of news.entries()) {
      const { seq, item } = one
      if (item[0] === 'signal') this.#holders?.refresh(item[1])
      else if (item[0] === 'conversation')
        this.conversations.announce({ user: item[1], conversation_id: item[2] })
      else if (item[0] === 'callback') await this.#callBack(seq, item[1], item[2])
      else if (this.listeners.want(item[1])) {
        if (!one.chunk) await this.#readChunks(news.slice(index))
        if (Array.isArray(one.chunk)) this.listeners.announce(one.chunk[0], fromChunk(one.chunk[1]))
        else
          this.listeners.trouble(refusal('unknown_run', `Run ${item[1]} has been erased.`), item[1])
      }
      one.chunk = undefined
    }
  }

  async #callBack(seq: number, id: string, attempt: number): Promise<void> {
    if (!this.#holders?.holder(id)) return
    const [found] = await this.#insist<{ body: string }>(
      `SELECT body FROM ${this.#connection.schema}.callbacks WHERE seq = $1`,
      [seq],
    )
    if (found) this.#holders.holder(id)?.onCallback?.(attempt, JSON.parse(found.body) as Callback)
  }

  /** Reads the chunk of the first item, and those of some later ones that have listeners. */
  async #readChunks(news: Unheard[]): Promise<void> {
    const { schema } = this.#connection
    const wanted = news
      .filter(({ item, chunk }) => item[0] === 'events' && !chunk && this.listeners.want(item[1]))
      .slice(0, CHUNKS_A_READ)
    const items = wanted.map(({ item }) => item as Events)
    const found = await this.#insist<{ header: string | null; body: string | null }>(
      `SELECT (SELECT header FROM ${schema}.runs WHERE n = sized.n), body FROM (
        SELECT *, sum(octet_length(body)) OVER (ORDER BY place ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
        FROM unnest($1::bigint[], $2::integer[]) WITH ORDINALITY asked (n, last, place)
        LEFT JOIN LATERAL (SELECT body FROM ${schema}.chunks WHERE n = asked.n AND last = asked.last LIMIT 1) chunk ON true
      ) sized WHERE coalesce(before, 0) < ${BYTES_A_READ} ORDER BY place`,
      [items.map((item) => item[2]), items.map((item) => item[3])],
    )
    for (const [index, { header, body }] of found.entries()) {
      wanted[index]!.chunk =
        header && body ? [JSON.parse(header) as RunHeader, [items[index]![3], body]] : 'erased'
    }
  }

  #insist<Row>(text: string, values: unknown[]): Promise<Row[]> {
    const connection = this.#connection
    return throughOutage(
      () => connection.query<Row>(text, values),
      () => !connection.closed,
    )
  }
}
