import { randomUUID } from 'node:crypto'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import type { PostgresSettings } from '../index.js'
import { ignore } from '../shared/connection.js'
import type { Store } from '../store.js'
import { Commits } from './commits.js'
import { Connection } from './connection.js'
import { PostgresConversations } from './conversations.js'
import { PostgresCounters } from './counters.js'
import { PostgresFiles } from './files.js'
import { migrate } from './migrations.js'
import { News } from './news.js'
import { PostgresOutbox } from './outbox.js'
import { PostgresQueue } from './queue.js'
import { PostgresRuns } from './runs.js'
import { cannotUse, inspectServer } from './server.js'
import { PostgresUsage } from './usage.js'
import { PostgresValues } from './values.js'
import { PostgresWebhooks } from './webhooks.js'

const HEARTBEAT_MS = 500
const HAND_OVER_MS = 2_000

export async function openPostgresStore(settings: PostgresSettings, log: Log): Promise<Store> {
  const { weaknesses } = await inspectServer(settings)
  for (const { what, fix } of weaknesses) log.warn(`${what} ${fix}`)
  let store: PostgresStore | undefined
  try {
    await migrate(settings)
    store = new PostgresStore(new Connection(settings, log), log)
    await store.open()
    return store
  } catch (cause) {
    await store?.close()
    throw cannotUse(settings.url, cause)
  }
}

/** The store that many gateways share, in one schema of a database. */
class PostgresStore implements Store {
  readonly runs: PostgresRuns
  readonly queue: PostgresQueue
  readonly outbox: PostgresOutbox
  readonly webhooks: PostgresWebhooks
  readonly values: PostgresValues
  readonly conversations: PostgresConversations
  readonly usage: PostgresUsage
  readonly files: PostgresFiles
  readonly counters: PostgresCounters
  readonly #id = randomUUID()
  readonly #connection: Connection
  readonly #commits: Commits
  readonly #news: News
  #heartbeats?: NodeJS.Timeout

  constructor(connection: Connection, log: Log) {
    this.#connection = connection
    const news = (this.#news = new News(connection))
    const commits = (this.#commits = new Commits(connection, news))
    this.values = new PostgresValues(connection, commits)
    this.runs = new PostgresRuns(connection, commits, news)
    this.conversations = new PostgresConversations(connection, commits, news)
    this.usage = new PostgresUsage(connection, commits)
    this.files = new PostgresFiles(connection, commits)
    this.counters = new PostgresCounters(connection, commits)
    this.webhooks = new PostgresWebhooks(connection, commits)
    this.outbox = new PostgresOutbox(connection, commits, this.webhooks)
    this.queue = new PostgresQueue({
      connection,
      commits,
      runs: this.runs,
      outbox: this.outbox,
      log,
    })
  }

  get healthy(): boolean {
    return !this.#connection.failure
  }

  async open(): Promise<void> {
    await this.#connection.open()
    this.#news.listen(this.queue.leases)
    await this.#heartbeat()
    this.#heartbeats = setInterval(() => void this.#heartbeat().catch(ignore), HEARTBEAT_MS)
  }

  async close(): Promise<void> {
    if (this.#connection.closed) return
    await this.queue.close()
    clearInterval(this.#heartbeats)
    const last = Promise.allSettled([this.outbox.close(), this.#announce(0), this.#news.stop()])
    if (this.healthy) await within(HAND_OVER_MS, last)
    await this.#connection.close()
  }

  /** Always a write, so that even an idle gateway finds out when the server takes none. */
  #heartbeat(): Promise<unknown> {
    return Promise.all([
      this.#announce(this.#connection.takeoverMs),
      this.#commits.change('forget_old', {}),
    ])
  }

  #announce(ms: number): Promise<unknown> {
    return this.#commits.change('announce_gateway', { id: this.#id, ms })
  }
}
