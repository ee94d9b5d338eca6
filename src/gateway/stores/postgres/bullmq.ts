/**
 * BullMQ's PostgreSQL back end, on the gateway's own connections. Left to itself it would open a pool
 * and a listener for each agent, and keep its schema in the session, which a pooler does not have.
 */
import {
  PostgresConnection,
  PostgresQueueBackend,
  type PgPool,
  type QueueBaseOptions,
} from 'bullmq'
import pg from 'pg'
import { throughOutage } from '../../retry.js'
import { isBullmqError, type Connection } from './connection.js'

/** After an outage, the gateways that are alive have this long to renew their locks. */
const RENEWAL_MS = 750

function toLiteral(value: unknown): string {
  if (value === null || value === undefined) return 'NULL'
  if (!Array.isArray(value)) return pg.escapeLiteral(`${value as string | number | boolean}`)
  return pg.escapeLiteral(
    `{${value.map((one) => `"${String(one).replace(/["\\]/g, '\\$&')}"`).join()}}`,
  )
}

/**
 * Each statement is sent behind its settings, in one message, which makes them one transaction. Such a
 * message takes no parameters. They are ids and times, and never users' text.
 */
function poolOn(connection: Connection, urgent: boolean): PgPool {
  const settings = `SET LOCAL search_path = ${connection.schema}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off;`
  const pool: PgPool = {
    async query<Row>(text: string, values: readonly unknown[] = []) {
      const statement = text
        .replace(/^\s*--.*$/gm, '')
        .replace(/\$(\d+)/g, (_, place: string) => toLiteral(values[Number(place) - 1]))
      try {
        return { rows: await connection.query<Row>(settings + statement, undefined, urgent) }
      } catch (error) {
        const { cause } = error as Error
        throw isBullmqError(cause) ? cause : error
      }
    },
    connect: () => Promise.reject(new Error('BullMQ may not have a connection to itself.')),
    end: () => Promise.resolve(),
    on: () => pool,
    removeAllListeners: () => pool,
  }
  return pool
}

class Migrated extends PostgresConnection {
  override async waitUntilReady(): Promise<void> {
    // The gateway checked BullMQ's tables when it opened the store.
  }
}

type Base = PostgresQueueBackend

/** A worker's calls wait for the server to come back, and it is woken by the connection's messages. */
export class Backend extends PostgresQueueBackend {
  readonly #connection: Connection
  readonly #name: string
  /** The same queue, for taking and renewing locks, which would run out in a line behind reads. */
  readonly #locks: Base
  /** Whether a job may have come since the worker last looked. */
  #woken = false
  #stopping = false
  #endWait?: () => void

  constructor(connection: Connection, name: string, options: QueueBaseOptions<PgPool>) {
    super(new Migrated(poolOn(connection, false)), name, options)
    this.#locks = new PostgresQueueBackend(new Migrated(poolOn(connection, true)), name, options)
    this.#connection = connection
    this.#name = name
  }

  wake(): void {
    this.#woken = true
    this.#endWait?.()
  }

  override async waitForJob(seconds: number): ReturnType<Base['waitForJob']> {
    if (!this.#woken && !this.#stopping) {
      let timer: NodeJS.Timeout | undefined
      await new Promise<void>(
        (resolve) => (timer = setTimeout((this.#endWait = resolve), seconds * 1000)),
      )
      clearTimeout(timer)
    }
    return this.#woken ? { member: this.#name, score: 0 } : null
  }

  override disconnectBlocking(): Promise<void> {
    this.#stopping = true
    this.#endWait?.()
    return super.disconnectBlocking()
  }

  override reconnectBlocking(): Promise<void> {
    this.#stopping = false
    return super.reconnectBlocking()
  }

  override close(force?: boolean): Promise<void> {
    void this.disconnectBlocking()
    return super.close(force)
  }

  override moveToActive(...args: Parameters<Base['moveToActive']>) {
    this.#woken = false
    return this.#insist(() => this.#locks.moveToActive(...args))
  }

  override extendLocks(...args: Parameters<Base['extendLocks']>) {
    return this.#insist(() => this.#locks.extendLocks(...args))
  }

  override moveJobFromActiveToWait(...args: Parameters<Base['moveJobFromActiveToWait']>) {
    return this.#insist(() => super.moveJobFromActiveToWait(...args))
  }

  /** It fetches no next job, since the worker is always looking for one anyway. */
  override moveToCompleted: Base['moveToCompleted'] = (job, value, remove, token) =>
    this.#insist(() => super.moveToCompleted(job, value, remove, token, false))

  override async moveStalledJobsToWait(): Promise<string[]> {
    if (Date.now() < this.#connection.upSince + RENEWAL_MS) return []
    const stalled = await super.moveStalledJobsToWait()
    if (stalled.length > 0) this.wake()
    return stalled
  }

  #insist<Result>(work: () => Promise<Result>): Promise<Result> {
    return throughOutage(work, () => !this.#connection.closed && !this.closing)
  }
}
