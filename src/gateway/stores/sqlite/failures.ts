/** What SQLite's and the file system's errors mean. */
import { messageOf, refusal, type PaperclipError } from '../../../protocol/failures.js'
import { retry } from '../../retry.js'
import { StartupError } from '../../startup-error.js'

/** How long another program's lock only delays a write, before the store counts as failing. */
const LOCK_PATIENCE_MS = 5_000

const codeOf = (error: unknown): string => String((error as { code?: string }).code)

export const isBusy = (error: unknown): boolean => codeOf(error).startsWith('SQLITE_BUSY')

/** SQLite reports a quota, a limit on a file's size and a `-shm` that cannot grow as I/O errors. */
export const isOutOfRoom = (error: unknown): boolean =>
  /^(SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE)|ENOSPC|EDQUOT|EFBIG)$/.test(codeOf(error))

/** Repeats work while another program holds a lock. SQLite's own wait would block the event loop. */
export function throughLock<Result>(work: () => Result): Promise<Result> {
  return retry(async () => work(), {
    shouldRetry: ({ error }) => isBusy(error),
    minTimeout: 2,
    maxTimeout: 25,
    maxRetryTime: LOCK_PATIENCE_MS,
    unref: false,
  })
}

export function storeFailing(cause: unknown): PaperclipError {
  const message = `The gateway's store is failing: ${explain(cause).what}. Try again later.`
  return refusal('overloaded', message, { cause })
}

export const diskFull = (): PaperclipError => storeFailing({ code: 'SQLITE_FULL' })

export function cannotOpen(path: string, cause: unknown): StartupError {
  if (cause instanceof StartupError) return cause
  const { what, advice } = explain(cause)
  return new StartupError(`The store ${path} cannot be opened: ${what}. ${advice}`, { cause })
}

/** A failure of SQLite or the file system, in words that hold no path. */
export function explain(error: unknown): { what: string; advice: string } {
  const signs = `${codeOf(error)} ${messageOf(error)}`
  if (/SQLITE_FULL|SQLITE_IOERR_SHMSIZE|ENOSPC|EDQUOT|EFBIG/.test(signs)) {
    return { what: 'the disk is full', advice: 'Free some space, or lower paperclip.retention_ms.' }
  }
  if (/EROFS/.test(signs)) {
    const advice = 'Mount it for writing, or choose another store.path.'
    return { what: 'it is on a read-only file system', advice }
  }
  if (/SQLITE_READONLY|EACCES|EPERM/.test(signs)) {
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
