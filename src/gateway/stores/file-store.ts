/**
 * What the gateway needs of a store for files. Their bytes are kept elsewhere, under the `file_id`.
 * These shapes are part of the store's format.
 */
import type { FileReference } from '../../protocol/files.js'
import type { RunKey } from '../runs/run.js'
import type { ConversationKey } from './conversation-store.js'

/** Room in a user's quota for an upload. Unless it is renewed, the collector removes it at `look_at`. */
export interface Reservation {
  file_id: string
  user: string
  bytes: number
  look_at: number
  /** The run that saves it, if an agent does. */
  saved_by?: RunKey
}

export interface StoredFile extends Reservation {
  /** Its `bytes` count against the quota until it is `deleting`. They are then 0. */
  status: 'uploading' | 'stored' | 'deleting'
  /** Present while it is `stored`. */
  reference?: FileReference
  /** Rises when it is renewed, completed, named or marked, and when one of its holders is erased. */
  version: number
}

/** A run or a conversation. Its `created_at` tells it from a later one with the same id. */
export type Holder = RunKey | (ConversationKey & { created_at: number })

/** Says that a holder needs a file. The holder may not exist yet, or any more. */
export interface FileName {
  holder: Holder
  named_at: number
}

/**
 * Each method is one atomic step, and none is slower for more files. Erasing a run or a conversation
 * removes its names, and makes those files due for the collector.
 */
export interface FileStore {
  get(fileId: string): Promise<StoredFile | undefined>
  /** The user's next files after the id `after`, in any status. Begin with ''. */
  ofUser(user: string, after: string, limit: number): Promise<StoredFile[]>
  /** The bytes of the user's files and reservations. */
  usedBy(user: string): Promise<number>

  /** Begins an upload under a new id. Gives false if that would take the user past `quota` bytes. */
  reserve(reservation: Reservation, quota: number): Promise<boolean>
  /**
   * Gives an upload new `bytes` and a new `look_at`. Nothing changes if it is `gone`, which is to say
   * no longer uploading, or if it grows and the quota is then too `full`.
   */
  renew(reservation: Reservation, quota: number): Promise<'renewed' | 'full' | 'gone'>
  /** Makes an upload a stored file of the reference's size. False if it is gone, or has reserved less. */
  complete(reference: FileReference, lookAt: number): Promise<boolean>

  /** Names all of these files. If some are not `stored`, it names none, and gives the ids of those. */
  name(holder: Holder, fileIds: readonly string[], now: number): Promise<string[]>
  isNamed(holder: Holder, fileId: string): Promise<boolean>
  /** The ids of the holder's next files after the id `after`. Begin with ''. Some may be deleted. */
  namedBy(holder: Holder, after: string, limit: number): Promise<string[]>
  /** Some of a file's names, and none only if it has none. To see the rest, `unname` these. */
  names(fileId: string, limit: number): Promise<FileName[]>
  /** Removes each of these names, unless it has another `named_at` by now. */
  unname(fileId: string, names: readonly FileName[]): Promise<void>

  /** The files in any status whose `look_at` is at most `now`, the earliest first. */
  due(now: number, limit: number): Promise<StoredFile[]>
  /** Sets the time of the next look, if the file still has this `version`. */
  postpone(fileId: string, lookAt: number, version: number): Promise<void>
  /**
   * Marks it as `deleting`, so that it can no longer be named, renewed or completed. `lookAt` is when
   * to try again if it has not been removed. Gives false if there is no such file, or if a `version`
   * is given and the file has another.
   */
  markDeleting(fileId: string, lookAt: number, version?: number): Promise<boolean>
  /** Erases those of these files that are `deleting`, with their names, in steps, and leaves no trace. */
  remove(fileIds: readonly string[]): Promise<void>
}

/** How many names one step of erasing removes. */
export const NAMES_A_STEP = 200

/** A holder as text. An id holds no quotation mark, so the last one ends the user. */
export const holderKey = (holder: Holder): string =>
  'conversation_id' in holder
    ? `${holder.created_at}:${JSON.stringify(holder.user)}:${holder.conversation_id}`
    : `${holder.created_at}:${holder.id}`

export function holderIn(key: string): Holder {
  const [start, end] = [key.indexOf(':') + 1, key.lastIndexOf('"') + 1]
  const created_at = Number(key.slice(0, start - 1))
  if (key[start] !== '"') return { id: key.slice(start), created_at }
  const user = JSON.parse(key.slice(start, end)) as string
  return { user, conversation_id: key.slice(end + 1), created_at }
}

/** A file as a store reads it. The user and the last two are JSON, and Redis gives numbers as text. */
export type FileRow = [
  file_id: string,
  user: string,
  bytes: number | string,
  look_at: number | string,
  status: StoredFile['status'],
  version: number | string,
  saved_by: string | null,
  reference: string | null,
]

export function toFile(row: FileRow): StoredFile {
  const [file_id, user, bytes, look_at, status, version, saved_by, reference] = row
  const numbers = { bytes: Number(bytes), look_at: Number(look_at), version: Number(version) }
  const file: StoredFile = { file_id, user: JSON.parse(user) as string, status, ...numbers }
  if (saved_by) file.saved_by = JSON.parse(saved_by) as RunKey
  if (reference) file.reference = JSON.parse(reference) as FileReference
  return file
}
