import { setImmediate as nextTurn } from 'node:timers/promises'
import type { FileReference } from '../../../protocol/files.js'
import {
  holderKey,
  type FileName,
  type FileStore,
  type Holder,
  type Reservation,
  type StoredFile,
} from '../file-store.js'
import type { FileTables } from './file-tables.js'
import type { Parts } from './parts.js'

/** About what a row and its index entries take. */
const ROW_BYTES = 400

export class SqliteFiles implements FileStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async get(fileId: string): Promise<StoredFile | undefined> {
    return this.#read((files) => files.get(fileId))
  }

  async ofUser(user: string, after: string, limit: number): Promise<StoredFile[]> {
    return this.#read((files) => files.ofUser(user, after, limit))
  }

  async usedBy(user: string): Promise<number> {
    return this.#read((files) => files.usedBy(user))
  }

  reserve(reservation: Reservation, quota: number): Promise<boolean> {
    return this.#add(1, (files) => files.reserve(reservation, quota))
  }

  renew(reservation: Reservation, quota: number): Promise<'renewed' | 'full' | 'gone'> {
    return this.#add(0, (files) => files.renew(reservation, quota))
  }

  complete(reference: FileReference, lookAt: number): Promise<boolean> {
    return this.#add(1, (files) => files.complete(reference, lookAt))
  }

  name(holder: Holder, fileIds: readonly string[], now: number): Promise<string[]> {
    return this.#add(fileIds.length, (files) => files.name(holder, fileIds, now))
  }

  async isNamed(holder: Holder, fileId: string): Promise<boolean> {
    return this.#read((files) => files.isNamed(holder, fileId))
  }

  async namedBy(holder: Holder, after: string, limit: number): Promise<string[]> {
    return this.#read((files) => files.namedBy(holderKey(holder), after, limit))
  }

  async names(fileId: string, limit: number): Promise<FileName[]> {
    return this.#read((files) => files.names(fileId, limit))
  }

  unname(fileId: string, names: readonly FileName[]): Promise<void> {
    return this.#collect((files) => files.unname(fileId, names))
  }

  async due(now: number, limit: number): Promise<StoredFile[]> {
    return this.#read((files) => files.due(now, limit))
  }

  postpone(fileId: string, lookAt: number, version: number): Promise<void> {
    return this.#collect((files) => files.postpone(fileId, lookAt, version))
  }

  markDeleting(fileId: string, lookAt: number, version?: number): Promise<boolean> {
    return this.#collect((files) => files.markDeleting(fileId, lookAt, version))
  }

  async remove(fileIds: readonly string[]): Promise<void> {
    for (const id of fileIds) {
      for (let more = true; more; await nextTurn()) {
        more = await this.#collect((files) => files.remove(id))
      }
    }
    if (fileIds.length > 0) await this.#parts.eraser.finish()
  }

  #read<Result>(read: (files: FileTables) => Result): Result {
    return this.#parts.file.read(({ files }) => read(files))
  }

  #add<Result>(rows: number, work: (files: FileTables) => Result): Promise<Result> {
    return this.#parts.file.change(rows * ROW_BYTES, ({ files }) => work(files))
  }

  /** Collection frees room, so its steps work on a full disk. */
  #collect<Result>(work: (files: FileTables) => Result): Promise<Result> {
    return this.#parts.file.erase(({ files }) => work(files))
  }
}
