import { messageOf } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { StartupError } from '../../startup-error.js'
import { within } from '../../within.js'
import type { RedisSettings } from '../index.js'
import type { Store } from '../store.js'
import { Connection } from './connection.js'
import { RedisConversations } from './conversations.js'
import { RedisCounters } from './counters.js'
import { RedisFiles } from './files.js'
import { migrate } from './migrations.js'
import { Notifications } from './notifications.js'
import { RedisOutbox } from './outbox.js'
import { RedisQueue } from './queue.js'
import { RedisRuns } from './runs.js'
import { inspectServer } from './server.js'
import { RedisUsage } from './usage.js'
import { RedisValues } from './values.js'
import { RedisWebhooks } from './webhooks.js'

const HAND_OVER_MS = 2_000

export async function openRedisStore(settings: RedisSettings, log: Log): Promise<Store> {
  const { weaknesses } = await inspectServer(settings)
  for (const { what, fix } of weaknesses) log.warn(`${what} ${fix}`)
  const connection = new Connection(settings, log)
  try {
    await migrate(settings, log)
    await connection.open()
  } catch (cause) {
    await connection.close()
    if (cause instanceof StartupError) throw cause
    const message = `Redis cannot be written: ${messageOf(cause)}. Check its memory and its ACL.`
    throw new StartupError(message, { cause })
  }
  return new RedisStore(connection, log)
}

/** The store that many gateways share. */
class RedisStore implements Store {
  readonly runs: RedisRuns
  readonly queue: RedisQueue
  readonly outbox: RedisOutbox
  readonly webhooks: RedisWebhooks
  readonly values: RedisValues
  readonly conversations: RedisConversations
  readonly usage: RedisUsage
  readonly files: RedisFiles
  readonly counters: RedisCounters
  readonly #connection: Connection
  readonly #notifications: Notifications

  constructor(connection: Connection, log: Log) {
    this.#connection = connection
    this.#notifications = new Notifications(connection)
    this.values = new RedisValues(connection, log)
    this.runs = new RedisRuns(connection, this.#notifications)
    this.conversations = new RedisConversations(connection)
    this.usage = new RedisUsage(connection, this.runs.indexes)
    this.files = new RedisFiles(connection)
    this.counters = new RedisCounters(connection)
    this.webhooks = new RedisWebhooks(connection)
    this.outbox = new RedisOutbox(connection, this.webhooks)
    this.queue = new RedisQueue({ connection, runs: this.runs, outbox: this.outbox, log })
    this.#notifications.listen(this.queue.leases)
  }

  get healthy(): boolean {
    return !this.#connection.failure
  }

  async close(): Promise<void> {
    if (this.#connection.closed) return
    await this.queue.close()
    const handedOver = this.outbox.close()
    if (this.healthy) await within(HAND_OVER_MS, handedOver)
    await this.#connection.close(() => this.#notifications.passedOn())
  }
}
