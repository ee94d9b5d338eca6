/** Finds what opening the store would, with no write. */
import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import Database from 'libsql'
import { StartupError } from '../../gateway/startup-error.js'
import {
  cannotOpen,
  checkFormat,
  isBusy,
  lockFileOf,
} from '../../gateway/stores/sqlite/database.js'

const { R_OK, W_OK, X_OK } = constants

export const nearestExisting = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path))

/** Not for a process that will open the store: closing a file drops the locks held on it. */
export function inspectDatabase(path: string): 'absent' | 'idle' | 'held' {
  try {
    const found = realpathSync(nearestExisting(path))
    const exists = existsSync(path)
    if (exists === statSync(found).isDirectory()) {
      throw new StartupError(
        `The store ${path} cannot be opened: ${found} is ${exists ? '' : 'not '}a folder. Choose another store.path.`,
      )
    }
    accessSync(exists ? dirname(found) : found, W_OK | X_OK)
    if (!exists) return 'absent'

    const lock = lockFileOf(path)
    for (const file of [found, `${found}-wal`, `${found}-shm`, lock].filter(existsSync)) {
      accessSync(file, R_OK | W_OK)
    }
    if (existsSync(lock) && isHeld(lock)) return 'held'
    // Any other way to read a database in WAL mode makes its side files.
    reading(found, 'immutable=1', (db) => checkFormat(db, path))
    return 'idle'
  } catch (cause) {
    throw cannotOpen(path, cause)
  }
}

function isHeld(lock: string): boolean {
  try {
    reading(lock, 'mode=ro', (db) => db.exec('PRAGMA schema_version'))
    return false
  } catch (error) {
    if (isBusy(error)) return true
    throw error
  }
}

function reading(file: string, mode: string, read: (db: Database.Database) => unknown): void {
  const db = new Database(`${pathToFileURL(file).href}?${mode}`, { timeout: 0 })
  try {
    read(db)
  } finally {
    db.close()
  }
}
