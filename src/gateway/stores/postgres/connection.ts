import { Socket } from 'node:net'
import pg from 'pg'
import { messageOf } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import type { PostgresSettings } from '../index.js'
import { failing, ignore, SharedConnection } from '../shared/connection.js'
import { clientConfig, POOL_SIZE, sqlStateOf } from './client.js'
import { limiter } from './limiter.js'
import { FORMAT } from './migrations.js'

const TICK_MS = 250
/** How long a write may take. Counted in ticks, so that a stall of the gateway's own counts only once. */
const PATIENCE_TICKS = 10
/** A large write has one more tick for each so many characters. */
const CHARS_A_TICK = 256 * 1024
/** A read that takes this long may be on a connection that has died in silence. */
const READ_TICKS = 120
const IDLE_MS = 60_000
const GOODBYE_MS = 500

const [READ_ONLY, DISK_FULL] = ['25006', '53100']
/** Errors that lie in what a statement holds, and say nothing of the server. */
export const isRefusal = (cause: unknown): boolean => /^(22|23|54|P0)/.test(sqlStateOf(cause))
/** BullMQ's functions report with these, such as for a lock that has run out. */
export const isBullmqError = (cause: unknown): boolean => sqlStateOf(cause).startsWith('BM')

/** A statement that is under way on the pool. */
interface Read {
  ticksLeft: number
  fail(cause: unknown): void
}

/** A gateway that stalls in the middle of a statement would keep the store's lock from all the others. */
const endStalledHolder = (schema: string): string => `
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE backend_xid = (SELECT xmax FROM ${schema}.store) AND usename = current_user
  AND application_name = current_setting('application_name') AND query LIKE '%.commit_changes(%'
  AND wait_event_type = 'Client' AND xact_start < now() - interval '2 s'`

/**
 * A gateway's connections to PostgreSQL: one for its commits, which also listens, and a pool for the
 * rest. The first says whether the store works. A `message` is the name of a BullMQ queue that has a new
 * job, or '' for news.
 */
export class Connection extends SharedConnection {
  /** The schema's name, quoted. */
  readonly schema: string
  /** Whether notifications can arrive. Behind a pooler they cannot. */
  listens = false
  /** The number of the latest news when the store last came up. */
  newsWhenUp = 0
  readonly #config: pg.ClientConfig
  readonly #pool: pg.Pool
  /** Leaves one connection to what is urgent, so that it never waits behind slow or many reads. */
  readonly #inTurn = limiter(POOL_SIZE - 1)
  readonly #sockets = new Set<Socket>()
  readonly #reads = new Set<Read>()
  readonly #ticks = setInterval(() => this.#tick(), TICK_MS)
  #writer?: pg.Client
  /** While a write or a probe is under way, how many more ticks it may take. */
  #ticksLeft?: number
  /** Reads go on while the server is only full or read-only. */
  #readable = false
  #wasFull = false

  constructor({ url, schema, takeover_ms }: PostgresSettings, log: Log) {
    super('PostgreSQL', takeover_ms, log)
    this.schema = pg.escapeIdentifier(schema)
    this.#config = {
      ...clientConfig(url),
      connectionTimeoutMillis: 0,
      stream: () => this.#newSocket(),
    }
    this.#pool = new pg.Pool({ ...this.#config, max: POOL_SIZE, idleTimeoutMillis: IDLE_MS })
    this.#pool.on('error', ignore).on('connect', (client) => client.on('error', ignore))
  }

  async open(): Promise<void> {
    await this.#probe(2 * PATIENCE_TICKS)
    if (this.failure) throw this.failure.cause
  }

  /** Gives the rows of a statement, or of the last of several. Turns any failure into `overloaded`. */
  async query<Row>(text: string, values?: unknown[], urgent = false): Promise<Row[]> {
    if (!this.#readable) throw this.failure!
    let read!: Read
    try {
      const result = await new Promise<pg.QueryResult | pg.QueryResult[]>((resolve, fail) => {
        this.#reads.add((read = { ticksLeft: READ_TICKS, fail }))
        const send = () => this.#pool.query(text, values)
        const sent = urgent ? send() : this.#inTurn(send)
        sent.then(resolve, fail)
      })
      return (Array.isArray(result) ? result.at(-1)! : result).rows as Row[]
    } catch (cause) {
      // Class 57 is a server that stops, which the next commit reports.
      if (/^(?!57|BM)./.test(sqlStateOf(cause))) this.logFailure(messageOf(cause))
      throw failing(cause)
    } finally {
      this.#reads.delete(read)
    }
  }

  /** Commits changes, as `commit_changes` takes them. Only one call may be under way. */
  async commit<Reply>(id: string, changes: string): Promise<Reply> {
    if (this.failure) throw this.failure
    this.#ticksLeft = PATIENCE_TICKS + changes.length / CHARS_A_TICK
    try {
      const text = `SELECT ${this.schema}.commit_changes($1, $2, $3) AS reply`
      return (await this.#writer!.query<{ reply: Reply }>(text, [FORMAT, id, changes])).rows[0]!
        .reply
    } catch (cause) {
      if (isRefusal(cause)) this.logFailure(messageOf(cause))
      else if (!this.failure) this.#fail(cause)
      throw failing(cause)
    } finally {
      this.#ticksLeft = undefined
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#ticks)
    const worked = !this.failure
    this.#readable = false
    await this.closeWith(async () => {
      const ended = Promise.allSettled([this.#writer?.end(), this.#pool.end()])
      if (worked) await within(GOODBYE_MS, ended)
      this.#cutOff(this.failure)
    })
  }

  #tick(): void {
    const writeIsLate = this.#ticksLeft !== undefined && --this.#ticksLeft <= 0
    if (writeIsLate || [...this.#reads].some((read) => --read.ticksLeft <= 0)) {
      this.#fail(new Error('it does not answer in time'))
    } else if (this.failure && this.#ticksLeft === undefined) {
      void this.#probe(PATIENCE_TICKS)
    }
  }

  async #probe(ticks: number): Promise<void> {
    this.#ticksLeft = ticks
    try {
      const writer = this.#writer ?? (await this.#connect())
      const text = `SELECT ${this.schema}.probe_store($1, $2) AS news`
      const { rows } = await writer.query<{ news: number }>(text, [FORMAT, this.#wasFull])
      if (writer !== this.#writer || this.closed) return
      this.newsWhenUp = rows[0]!.news
      this.#wasFull = false
      this.#readable = true
      this.up()
    } catch (cause) {
      // Otherwise it has run out of time, and been cut off for that.
      if (this.#ticksLeft > 0) this.#fail(cause)
    } finally {
      this.#ticksLeft = undefined
    }
  }

  async #connect(): Promise<pg.Client> {
    const writer = new pg.Client(this.#config)
    writer.on('error', (error) => writer === this.#writer && this.#fail(error))
    await writer.connect()
    const { rows } = await writer.query<{ pid: number; standby: boolean }>(
      'SELECT pg_backend_pid() AS pid, pg_is_in_recovery() AS standby',
    )
    const { pid, standby } = rows[0]!
    // It may lack what its primary has acknowledged, so it is not even read.
    if (standby) throw new Error('it is a read-only standby')
    await writer.query(endStalledHolder(this.schema)).catch(ignore)

    // A pooler makes up the number that it greets a client with.
    this.listens = pid === (writer as { processID?: number }).processID
    if (this.listens) await writer.query(`LISTEN ${this.schema}; LISTEN bullmq_jobs`)
    writer.on('notification', ({ processId, payload = '' }) => {
      if (processId !== pid) this.emit('message', payload)
    })
    return (this.#writer = writer)
  }

  #fail(cause: unknown): void {
    if (this.closed) return
    const state = sqlStateOf(cause)
    this.#readable = state === DISK_FULL || state === READ_ONLY
    this.#wasFull ||= state === DISK_FULL
    // After a failover, the address may lead to the new primary.
    if (state === READ_ONLY) void this.#writer?.end()
    if (state !== DISK_FULL) this.#writer = undefined
    this.down(cause)
    if (!this.#readable) this.#cutOff(cause)
  }

  #cutOff(cause: unknown): void {
    for (const socket of this.#sockets) socket.destroy()
    for (const read of this.#reads) read.fail(cause)
  }

  #newSocket(): Socket {
    const socket = new Socket().once('close', () => this.#sockets.delete(socket))
    this.#sockets.add(socket)
    return socket
  }
}
