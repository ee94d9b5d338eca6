import type { FileReference } from '../../../protocol/files.js'
import {
  holderIn,
  holderKey,
  toFile,
  type FileName,
  type FileRow,
  type FileStore,
  type Holder,
  type Reservation,
  type StoredFile,
} from '../file-store.js'
import type { Argument, Connection } from './connection.js'
import { toScore } from './rows.js'

export type NameRow = [holder: string, named_at: string]

export const toName = ([holder, named_at]: NameRow): FileName => ({
  holder: holderIn(holder),
  named_at: Number(named_at),
})

/** What the scripts that add a file take first. */
export function fileArguments(file: Reservation): Argument[] {
  const { file_id, user, bytes, look_at, saved_by } = file
  const savedBy = saved_by ? JSON.stringify(saved_by) : ''
  return [file_id, JSON.stringify(user), bytes, toScore(look_at), savedBy]
}

/** Removes the names that the script which erased their holder has left. */
export async function releaseRest(connection: Connection, holder: Holder): Promise<void> {
  while (await connection.script('releaseFiles', holderKey(holder)));
}

export class RedisFiles implements FileStore {
  readonly #connection: Connection

  constructor(connection: Connection) {
    this.#connection = connection
  }

  async get(fileId: string): Promise<StoredFile | undefined> {
    const row = await this.#connection.script<FileRow | null>('file', fileId)
    return row ? toFile(row) : undefined
  }

  async ofUser(user: string, after: string, limit: number): Promise<StoredFile[]> {
    const values = [JSON.stringify(user), after, limit]
    return (await this.#connection.script<FileRow[]>('filesOfUser', ...values)).map(toFile)
  }

  async usedBy(user: string): Promise<number> {
    const key = `${this.#connection.prefix}file-bytes`
    return Number(await this.#connection.use((redis) => redis.hget(key, JSON.stringify(user))))
  }

  async reserve(reservation: Reservation, quota: number): Promise<boolean> {
    const values = [...fileArguments(reservation), toScore(quota)]
    return (await this.#connection.script('reserveFile', ...values)) === 1
  }

  renew(reservation: Reservation, quota: number): Promise<'renewed' | 'full' | 'gone'> {
    const { file_id, bytes, look_at } = reservation
    return this.#connection.script('renewFile', file_id, bytes, toScore(look_at), toScore(quota))
  }

  async complete(reference: FileReference, lookAt: number): Promise<boolean> {
    const values = [reference.file_id, reference.size, toScore(lookAt), JSON.stringify(reference)]
    return (await this.#connection.script('completeFile', ...values)) === 1
  }

  async name(holder: Holder, fileIds: readonly string[], now: number): Promise<string[]> {
    const values = [holderKey(holder), now, ...fileIds]
    const missing = await this.#connection.script<number[]>('nameFiles', ...values)
    return missing.map((at) => fileIds[at]!)
  }

  async isNamed(holder: Holder, fileId: string): Promise<boolean> {
    const key = this.#named(holder)
    return (await this.#connection.use((redis) => redis.zscore(key, fileId))) !== null
  }

  namedBy(holder: Holder, after: string, limit: number): Promise<string[]> {
    return this.#connection.use((redis) =>
      redis.zrange(this.#named(holder), `(${after}`, '+', 'BYLEX', 'LIMIT', 0, limit),
    )
  }

  async names(fileId: string, limit: number): Promise<FileName[]> {
    return (await this.#connection.script<NameRow[]>('fileNames', fileId, 0, limit)).map(toName)
  }

  async unname(fileId: string, names: readonly FileName[]): Promise<void> {
    const values = names.flatMap(({ holder, named_at }) => [holderKey(holder), named_at])
    await this.#connection.script('unnameFile', fileId, ...values)
  }

  async due(now: number, limit: number): Promise<StoredFile[]> {
    return (await this.#connection.script<FileRow[]>('dueFiles', toScore(now), limit)).map(toFile)
  }

  async postpone(fileId: string, lookAt: number, version: number): Promise<void> {
    await this.#connection.script('postponeFile', fileId, toScore(lookAt), version)
  }

  async markDeleting(fileId: string, lookAt: number, version?: number): Promise<boolean> {
    const values = [fileId, toScore(lookAt), ...(version === undefined ? [] : [version])]
    return (await this.#connection.script('markFile', ...values)) === 1
  }

  async remove(fileIds: readonly string[]): Promise<void> {
    for (const id of fileIds) while (await this.#connection.script('removeFile', id));
  }

  #named(holder: Holder): string {
    return `${this.#connection.prefix}named:${holderKey(holder)}`
  }
}
