/**
 * Lets a store on a full disk free itself. Erasing is a write too, and goes through the write-ahead
 * log, so room for that log is kept in a reserve. When the disk fills, the reserve is given up and
 * the file is stopped from growing. New runs then go only into pages that erased runs have left.
 */
import type { Log } from '../../log.js'
import { LOG_BYTES, PAGE_BYTES, type OpenDatabase } from './database.js'
import { isOutOfRoom } from './failures.js'
import type { Reserve } from './reserve.js'
import type { Statements } from './statements.js'

/** The file may still grow by this much, so that live runs can end. New runs need as much free. */
const SPARE_PAGES = 64
const NO_LIMIT = 0xfffffffe
/** The reserve is measured against the file each time that this much has been written. */
const STEP_BYTES = 64 * 1024
const RECHECK_MS = 250

export class Room {
  readonly #sql: Statements
  readonly #reserve: Reserve
  readonly #log: Log
  /** Set while the reserve is given up. */
  #short?: { maxPages: number; recheck: NodeJS.Timeout }
  #unmeasured = Infinity

  constructor({ sql, reserve }: OpenDatabase, log: Log) {
    this.#sql = sql
    this.#reserve = reserve
    this.#log = log
  }

  /** Whether neither the disk nor the file has room for new runs. */
  get full(): boolean {
    return this.#short !== undefined && this.#sql.number('PRAGMA freelist_count') < SPARE_PAGES
  }

  /** Runs a transaction that adds about `bytes`. If it finds no room, it gets the reserve's. */
  write<Result>(bytes: number, transaction: () => Result): Result {
    try {
      if (!this.#short && (this.#unmeasured += bytes) >= STEP_BYTES) {
        this.#unmeasured = 0
        this.#reserve.growTo(this.#needed(bytes))
      }
      return transaction()
    } catch (error) {
      if (!isOutOfRoom(error)) throw error
      this.#giveUpReserve()
      this.#sql.script('PRAGMA wal_checkpoint(TRUNCATE)')
      return transaction()
    }
  }

  /** Runs a transaction that erases. That may take a page or two before it frees any. */
  erase<Result>(transaction: () => Result): Result {
    return this.write(0, () => {
      if (!this.#short) return transaction()
      this.#limit(NO_LIMIT)
      try {
        return transaction()
      } finally {
        this.#limit(this.#short.maxPages)
      }
    })
  }

  close(): void {
    clearInterval(this.#short?.recheck)
  }

  /** Enough to move the log into the file, or to log a step of erasing. Neither outgrows the file. */
  #needed(adding: number): number {
    const size = this.#sql.number('PRAGMA page_count') * PAGE_BYTES
    return Math.min(size, LOG_BYTES) + 1.25 * adding + 2 * SPARE_PAGES * PAGE_BYTES
  }

  #giveUpReserve(): void {
    if (this.#short) return
    this.#reserve.release()
    const maxPages = this.#sql.number('PRAGMA page_count') + SPARE_PAGES
    this.#limit(maxPages)
    this.#short = { maxPages, recheck: setInterval(() => this.#recheck(), RECHECK_MS).unref() }
    this.#log.error(
      "The store's disk is full, so new runs get only the room of erased ones. Free some space, or lower paperclip.retention_ms.",
    )
  }

  #recheck(): void {
    try {
      const needed = this.#needed(0)
      // With less, the reserve would take the room that the log needs, and be given up again.
      if (this.#reserve.freeBytes() < 2 * needed + SPARE_PAGES * PAGE_BYTES) return
      try {
        this.#reserve.growTo(needed)
      } catch {
        // A quota does not show in the disk's free bytes.
        return this.#reserve.release()
      }
      this.#limit(NO_LIMIT)
      this.close()
      this.#short = undefined
      this.#log.info("the store's disk has room again")
    } catch (err) {
      this.#log.debug({ err }, "the room on the store's disk could not be measured")
    }
  }

  #limit(pages: number): void {
    this.#sql.script(`PRAGMA max_page_count = ${pages}`)
  }
}
