import type { Log } from '../../log.js'
import { stopping } from '../../stopping.js'
import { Batch } from './batch.js'
import type { OpenDatabase } from './database.js'
import { isBusy, storeFailing, throughLock } from './failures.js'
import { Room } from './room.js'
import { Tables } from './tables.js'

/** The open file. Every read and write goes through here. */
export class StoreFile {
  readonly #database: OpenDatabase
  readonly #tables: Tables
  readonly #room: Room
  readonly #write: (batch: Batch) => void
  #closed = false

  constructor(database: OpenDatabase, log: Log) {
    this.#database = database
    this.#tables = new Tables(database.sql)
    this.#room = new Room(database, log)
    this.#write = Batch.writer(database.sql)
  }

  /** Whether there is no room for new runs. */
  get full(): boolean {
    return this.read(() => this.#room.full)
  }

  /** The sweep has passed the runs up to this number. */
  get sweptTo(): number {
    return this.#tables.sweptTo
  }

  /** Throws `overloaded` if the file fails. No other program's write holds up a read. */
  read<Result>(read: (tables: Tables) => Result): Result {
    if (this.#closed) throw stopping()
    try {
      return read(this.#tables)
    } catch (cause) {
      throw storeFailing(cause)
    }
  }

  /** Stores all of a batch, or else none of it and throws SQLite's error. */
  write(batch: Batch): void {
    this.#room.write(batch.size, () => this.#database.sql.transaction(() => this.#write(batch)))
  }

  /** One transaction that adds about `bytes`. It waits out a lock. */
  change<Result>(bytes: number, work: (tables: Tables) => Result): Promise<Result> {
    return this.#patiently(() =>
      this.#room.write(bytes, () => this.#database.sql.transaction(() => work(this.#tables))),
    )
  }

  /** One transaction that erases. It waits out a lock, and works on a full disk. */
  erase<Result>(work: (tables: Tables) => Result): Promise<Result> {
    return this.#patiently(() =>
      this.#room.erase(() => this.#database.sql.transaction(() => work(this.#tables))),
    )
  }

  /** Moves the write-ahead log into the file and empties it. Gives false if a reader prevents that. */
  async emptyLog(): Promise<boolean> {
    const checkpoint = (): void => {
      if (this.#database.sql.number('PRAGMA wal_checkpoint(TRUNCATE)') === 0) return
      throw Object.assign(new Error('The log is in use.'), { code: 'SQLITE_BUSY' })
    }
    try {
      await this.#patiently(() => this.#room.erase(checkpoint))
      return true
    } catch (error) {
      if (isBusy((error as Error).cause ?? error)) return false
      throw error
    }
  }

  close(): void {
    if (this.#closed) return
    this.#closed = true
    this.#room.close()
    try {
      // Leaves one file that holds everything, fit to be copied.
      this.#database.sql.script('PRAGMA wal_checkpoint(TRUNCATE)')
    } catch {
      // The write-ahead log is as durable; the next gateway reads it.
    }
    this.#database.close()
  }

  async #patiently<Result>(work: () => Result): Promise<Result> {
    const result = await throughLock(() => this.#closed || work()).catch((cause: unknown) => {
      throw storeFailing(cause)
    })
    if (this.#closed) throw stopping()
    return result as Result
  }
}
