/** Opens the store's file: takes its lock, checks its format, and migrates it. */
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  realpathSync,
} from 'node:fs'
import { dirname } from 'node:path'
import Database from 'libsql'
import { StartupError } from '../../startup-error.js'
import { cannotOpen, isBusy, isOutOfRoom, throughLock } from './failures.js'
import { checkFormat, migrate } from './migrations.js'
import { Reserve } from './reserve.js'
import { Statements } from './statements.js'

const { R_OK, W_OK, X_OK } = constants

/** The write-ahead log is moved into the file once it has about this size. */
export const LOG_BYTES = 16 * 1024 * 1024
export const PAGE_BYTES = 4096

export interface OpenDatabase {
  sql: Statements
  reserve: Reserve
  close(): void
}

export function openDatabase(path: string, sync: 'normal' | 'full'): Promise<OpenDatabase> {
  const inUse = `The store ${path} is in use by another gateway. Stop that one, or give this one its own store.path.`
  return openLocked(path, inUse, async (sql) => {
    const reserve = new Reserve(`${realpathSync(path)}.reserve`)
    await throughLock(() => prepare(sql, path, sync)).catch((error: unknown) => {
      if (!isOutOfRoom(error)) throw error
      reserve.release()
      return throughLock(() => prepare(sql, path, sync))
    })
    return { sql, reserve }
  })
}

/**
 * Makes the store's file if it is missing, takes its lock, and calls `setUp`. If that fails, the file
 * is closed and unlocked again. `inUse` is the message for a lock that another process holds.
 */
export async function openLocked<Opened>(
  path: string,
  inUse: string,
  setUp: (sql: Statements) => Promise<Opened>,
): Promise<Opened & { close(): void }> {
  let db: Database.Database | undefined
  let unlock: (() => void) | undefined
  const close = (): void => {
    if (db?.inTransaction) db.exec('ROLLBACK')
    db?.close()
    unlock?.()
  }
  try {
    checkAccess(path)
    mkdirSync(dirname(path), { recursive: true })
    create(path)
    unlock = lock(path, inUse)
    db = new Database(path, { timeout: 0 })
    return { ...(await setUp(new Statements(db))), close }
  } catch (cause) {
    close()
    throw cannotOpen(path, cause)
  }
}

export const lockFileOf = (path: string): string => `${realpathSync(path)}.lock`

export const nearestExisting = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path))

/** Throws the file system's own reason if the store cannot be written. SQLite would hide it. */
export function checkAccess(path: string): void {
  const found = realpathSync(nearestExisting(path))
  if (!existsSync(path)) return accessSync(`${found}/`, W_OK | X_OK)
  accessSync(dirname(found), W_OK | X_OK)
  for (const file of [found, `${found}-wal`, `${found}-shm`, `${found}.lock`].filter(existsSync)) {
    accessSync(file, R_OK | W_OK)
  }
}

/** Makes the file readable by its owner alone. SQLite gives its side files the same mode. */
function create(path: string): void {
  try {
    // Exclusive, because closing a file drops the locks that this process holds on it.
    closeSync(openSync(path, 'wx', 0o600))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  }
}

/**
 * The lock is the operating system's, so a crash releases it. It is on a file of its own, which
 * leaves the store open to `sqlite3 .backup`.
 */
function lock(path: string, inUse: string): () => void {
  const holder = new Database(lockFileOf(path), { timeout: 0 })
  try {
    holder.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
  } catch (error) {
    holder.close()
    if (!isBusy(error)) throw error
    throw new StartupError(inUse)
  }
  return () => {
    holder.exec('ROLLBACK')
    holder.close()
  }
}

function prepare(sql: Statements, path: string, sync: string): void {
  // The first read is a script, which leaves nothing running if it meets a lock.
  sql.script('PRAGMA schema_version')
  const format = checkFormat(sql, path)
  configure(sql, sync)
  migrate(sql, format)
}

export function configure(sql: Statements, sync: string): void {
  // secure_delete overwrites what is erased, so that a deleted run cannot be read from the file.
  sql.script(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${sync}; PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = ${LOG_BYTES / PAGE_BYTES};
    PRAGMA journal_size_limit = ${LOG_BYTES * 1.25}`)
}
