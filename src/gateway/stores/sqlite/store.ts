/** The embedded store: one SQLite file, which one gateway owns. */
import type { Log } from '../../log.js'
import { Listeners } from '../listeners.js'
import type { Store } from '../store.js'
import { Commits } from './commits.js'
import { SqliteConversations } from './conversations.js'
import { SqliteCounters } from './counters.js'
import { openDatabase } from './database.js'
import { EarlyCancels } from './early-cancels.js'
import { Eraser } from './eraser.js'
import { cannotOpen } from './failures.js'
import { StoreFile } from './file.js'
import { SqliteFiles } from './files.js'
import { LiveRuns } from './live-runs.js'
import { SqliteOutbox } from './outbox.js'
import { SqliteQueue } from './queue.js'
import { SqliteRuns } from './runs.js'
import { SqliteUsage } from './usage.js'
import { SqliteValues } from './values.js'
import { SqliteWebhooks } from './webhooks.js'

export async function openSqliteStore(
  path: string,
  sync: 'normal' | 'full',
  log: Log,
): Promise<Store> {
  const file = new StoreFile(await openDatabase(path, sync), log)
  try {
    return assemble(file, log)
  } catch (error) {
    file.close()
    throw cannotOpen(path, (error as Error).cause ?? error)
  }
}

function assemble(file: StoreFile, log: Log): Store {
  const live = file.read((tables) => new LiveRuns(tables))
  const listeners = new Listeners()
  const commits = new Commits(file, live, listeners, log)
  const earlyCancels = new EarlyCancels(file, commits)
  const parts = { file, commits, live, listeners, earlyCancels, eraser: new Eraser(file) }
  const queue = new SqliteQueue(parts)
  let closing: Promise<void> | undefined

  async function close(): Promise<void> {
    queue.close()
    await commits.close()
    file.close()
  }

  return {
    runs: new SqliteRuns(parts),
    queue,
    outbox: new SqliteOutbox(parts),
    webhooks: new SqliteWebhooks(parts),
    values: new SqliteValues(parts),
    conversations: new SqliteConversations(parts),
    usage: new SqliteUsage(parts),
    files: new SqliteFiles(parts),
    counters: new SqliteCounters(file),
    get healthy() {
      return !commits.failure && !file.full
    },
    close: () => (closing ??= close()),
  }
}
