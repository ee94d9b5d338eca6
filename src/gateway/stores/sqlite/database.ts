/** Opens the store's file: takes its lock, checks its format, and creates its tables. */
import { closeSync, mkdirSync, openSync, realpathSync } from 'node:fs'
import { dirname } from 'node:path'
import Database from 'libsql'
import { messageOf } from '../../../protocol/failures.js'
import { StartupError } from '../../startup-error.js'

const FORMAT_VERSION = 1
/** "PCLP": tells our files from other programs' databases. */
const APPLICATION_ID = 0x50434c50

export const UNSUCCESSFUL = "status IN ('failed', 'cancelled')"

const SCHEMA = `
  CREATE TABLE runs (
    n INTEGER PRIMARY KEY, -- the order of arrival
    id TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    session_id TEXT,
    parent_id TEXT,
    visible_to TEXT,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    ended_at INTEGER,
    cache_key TEXT,
    state TEXT NOT NULL,
    signals TEXT NOT NULL,
    header TEXT NOT NULL
  );
  CREATE INDEX runs_by_user ON runs (user);
  CREATE INDEX runs_by_agent ON runs (agent_id);
  CREATE INDEX runs_by_user_and_agent ON runs (user, agent_id);
  -- A plain run that has completed is in none of the rest.
  CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
  CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX runs_by_cache_key ON runs (cache_key, ended_at) WHERE cache_key IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status) WHERE status != 'completed';
  CREATE INDEX runs_by_scope ON runs (visible_to) WHERE visible_to IS NOT NULL;
  CREATE INDEX runs_by_scope_and_agent ON runs (visible_to, agent_id) WHERE visible_to IS NOT NULL;
  CREATE INDEX runs_by_user_and_status ON runs (user, status) WHERE ${UNSUCCESSFUL};
  CREATE INDEX runs_by_agent_and_status ON runs (agent_id, status) WHERE ${UNSUCCESSFUL};
  CREATE INDEX runs_by_scope_and_status ON runs (visible_to, status)
    WHERE visible_to IS NOT NULL AND ${UNSUCCESSFUL};

  CREATE TABLE tracebacks (n INTEGER, id TEXT, PRIMARY KEY (n, id)) WITHOUT ROWID;
  CREATE INDEX tracebacks_by_id ON tracebacks (id);

  -- key = (n << 20) + seq. Seq 0 is the request; any other row is events up to seq, one a line.
  CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
  -- Runs that are gone, and whose chunks are still being removed.
  CREATE TABLE erased (n INTEGER PRIMARY KEY);
  CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`

export interface OpenDatabase {
  db: Database.Database
  close(): void
}

export function openDatabase(path: string, sync: 'normal' | 'full'): OpenDatabase {
  let unlock: (() => void) | undefined
  try {
    mkdirSync(dirname(path), { recursive: true })
    create(path)
    unlock = lock(path)
    const db = new Database(path)
    prepare(db, path, sync)
    return {
      db,
      close() {
        db.close()
        unlock!()
      },
    }
  } catch (cause) {
    unlock?.()
    throw cannotOpen(path, cause)
  }
}

export function cannotOpen(path: string, cause: unknown): StartupError {
  if (cause instanceof StartupError) return cause
  const { what, advice } = explain(cause)
  return new StartupError(`The store ${path} cannot be opened: ${what}. ${advice}`, { cause })
}

export const lockFileOf = (path: string): string => `${realpathSync(path)}.lock`

export const isBusy = (error: unknown): boolean =>
  String((error as { code?: string }).code).startsWith('SQLITE_BUSY')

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
function lock(path: string): () => void {
  const holder = new Database(lockFileOf(path), { timeout: 0 })
  try {
    holder.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
  } catch (error) {
    holder.close()
    if (!isBusy(error)) throw error
    throw new StartupError(
      `The store ${path} is in use by another gateway. Stop that one, or give this one its own store.path.`,
    )
  }
  return () => {
    holder.exec('ROLLBACK')
    holder.close()
  }
}

/** Throws unless this version can use the file. */
export function checkFormat(db: Database.Database, path: string): { empty: boolean } {
  const number = (sql: string): number => (db.prepare(sql).raw().all() as [[number]])[0][0]
  const empty = number('SELECT count(*) FROM sqlite_schema') === 0
  if (!empty && number('PRAGMA application_id') !== APPLICATION_ID) {
    throw new StartupError(`${path} is another program's database. Choose another store.path.`)
  }
  const version = number('PRAGMA user_version')
  if (version > FORMAT_VERSION) {
    throw new StartupError(
      `The store ${path} has format version ${version}, from a newer Paperclip; this one reads up to ${FORMAT_VERSION}. Upgrade paperclip-protocol, or choose another store.path.`,
    )
  }
  return { empty }
}

function prepare(db: Database.Database, path: string, sync: string): void {
  const { empty } = checkFormat(db, path)
  // secure_delete overwrites what is erased, so that a deleted run cannot be read from the file.
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${sync}; PRAGMA secure_delete = ON;
    PRAGMA busy_timeout = 0; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864`)
  // A write either way, so that a store that cannot be written is found out now.
  db.exec(`BEGIN IMMEDIATE; ${empty ? SCHEMA : `PRAGMA user_version = ${FORMAT_VERSION};`} COMMIT`)
}

/** A failure of SQLite or the file system, in words that hold no path. */
export function explain(error: unknown): { what: string; advice: string } {
  const signs = `${(error as { code?: string }).code} ${messageOf(error)}`
  if (/SQLITE_FULL|ENOSPC|EDQUOT/.test(signs)) {
    return { what: 'the disk is full', advice: 'Free some space, or lower paperclip.retention_ms.' }
  }
  if (/SQLITE_READONLY|EROFS|EACCES|EPERM/.test(signs)) {
    const advice = 'Let this user write to the file and its folder, or choose another store.path.'
    return { what: 'it is read-only', advice }
  }
  if (/SQLITE_CORRUPT|SQLITE_NOTADB/.test(signs)) {
    const advice = 'Restore a backup, or move the file away to start with an empty store.'
    return { what: 'the file is damaged or is not a database', advice }
  }
  if (/SQLITE_BUSY|SQLITE_LOCKED/.test(signs)) {
    return { what: 'another program has locked it', advice: 'Close that program.' }
  }
  if (/SQLITE_IOERR/.test(signs)) {
    return {
      what: 'the disk gave an I/O error',
      advice: 'Check the disk, its space and its quotas.',
    }
  }
  const what = /EEXIST|ENOTDIR|EISDIR|Unable to open/.test(signs)
    ? 'the path is not a file that this user can write'
    : 'it gave an unexpected error'
  return { what, advice: `Check store.path. (${messageOf(error)})` }
}
