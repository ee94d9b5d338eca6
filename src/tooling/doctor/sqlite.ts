/** Finds what opening the store would, with no write. */
import { existsSync, realpathSync, statSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import Database from 'libsql'
import { StartupError } from '../../gateway/startup-error.js'
import { checkAccess, lockFileOf, nearestExisting } from '../../gateway/stores/sqlite/database.js'
import { cannotOpen, isBusy } from '../../gateway/stores/sqlite/failures.js'
import { checkFormat } from '../../gateway/stores/sqlite/migrations.js'
import { Statements } from '../../gateway/stores/sqlite/statements.js'

export { nearestExisting }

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
    checkAccess(path)
    if (!exists) return 'absent'

    const lock = lockFileOf(path)
    if (existsSync(lock) && isHeld(lock)) return 'held'
    // Any other way to read a database in WAL mode makes its side files.
    reading(found, 'immutable=1', (db) => checkFormat(new Statements(db), path))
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
