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
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { keyOf, toMoment } from './rows.js'

/** Selects a `FileRow`. */
export const FILE_ROW =
  'json_build_array(id, owner, bytes, look_at, status, version, saved_by, reference) AS file'

export const fileColumns = ({ file_id, user, saved_by, reference, ...rest }: StoredFile) => ({
  ...rest,
  id: keyOf(file_id),
  user_id: keyOf(user),
  owner: JSON.stringify(user),
  look_at: toMoment(rest.look_at),
  saved_by: JSON.stringify(saved_by),
  reference: JSON.stringify(reference),
})

/** Like `holderKey`, but short enough for an index. The routines that erase make the same. */
const holderColumn = (holder: Holder): string =>
  'conversation_id' in holder
    ? `${holder.created_at}:"${keyOf(holder.user)}":${keyOf(holder.conversation_id)}`
    : `${holder.created_at}:${keyOf(holder.id)}`

/** The columns of `file_names`, but for its file. */
export const nameColumns = ({ holder, named_at }: FileName) => ({
  holder: holderColumn(holder),
  named_at,
  whole: holderKey(holder),
})

export type NameRow = { whole: string; named_at: number }
export const toName = ({ whole, named_at }: NameRow): FileName => ({
  holder: holderIn(whole),
  named_at,
})

export class PostgresFiles implements FileStore {
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(connection: Connection, commits: Commits) {
    this.#connection = connection
    this.#commits = commits
  }

  async get(fileId: string): Promise<StoredFile | undefined> {
    return (await this.#files('WHERE id = $1', keyOf(fileId)))[0]
  }

  async ofUser(user: string, after: string, limit: number): Promise<StoredFile[]> {
    // An equality would let the planner walk the primary key.
    const clauses = 'WHERE (user_id, id) > ($1, $2) AND user_id <= $1 ORDER BY user_id, id LIMIT $3'
    return this.#files(clauses, keyOf(user), keyOf(after), limit)
  }

  async usedBy(user: string): Promise<number> {
    const clauses = 'file_totals WHERE user_id = $1'
    return (await this.#select<{ bytes: number }>('bytes', clauses, keyOf(user)))[0]?.bytes ?? 0
  }

  reserve(reservation: Reservation, quota: number): Promise<boolean> {
    const columns = fileColumns({ ...reservation, status: 'uploading', version: 0 })
    return this.#commits.change('reserve_file', { ...columns, quota: toMoment(quota) })
  }

  renew(reservation: Reservation, quota: number): Promise<'renewed' | 'full' | 'gone'> {
    const { file_id, bytes, look_at } = reservation
    const args = { ...looking(file_id, look_at), bytes, quota: toMoment(quota) }
    return this.#commits.change('renew_file', args)
  }

  complete(reference: FileReference, lookAt: number): Promise<boolean> {
    const { file_id, size } = reference
    const args = { ...looking(file_id, lookAt), size, reference: JSON.stringify(reference) }
    return this.#commits.change('complete_file', args)
  }

  async name(holder: Holder, fileIds: readonly string[], named_at: number): Promise<string[]> {
    const args = { ...nameColumns({ holder, named_at }), ids: fileIds.map(keyOf) }
    return (await this.#commits.change<number[]>('name_files', args)).map((at) => fileIds[at]!)
  }

  async isNamed(holder: Holder, fileId: string): Promise<boolean> {
    const clauses = 'file_names WHERE holder = $1 AND file_id = $2'
    return (await this.#select('', clauses, holderColumn(holder), keyOf(fileId))).length > 0
  }

  async namedBy(holder: Holder, after: string, limit: number): Promise<string[]> {
    const rows = await this.#select<{ file_id: string }>(
      'file_id',
      'file_names WHERE (holder, file_id) > ($1, $2) AND holder <= $1 ORDER BY holder, file_id LIMIT $3',
      ...[holderColumn(holder), keyOf(after), limit],
    )
    return rows.map(({ file_id }) => file_id)
  }

  async names(fileId: string, limit: number): Promise<FileName[]> {
    const clauses = 'file_names WHERE file_id BETWEEN $1 AND $1 ORDER BY file_id, holder LIMIT $2'
    const rows = await this.#select<NameRow>('whole, named_at', clauses, keyOf(fileId), limit)
    return rows.map(toName)
  }

  async unname(fileId: string, names: readonly FileName[]): Promise<void> {
    const id = keyOf(fileId)
    await Promise.all(
      names.map((name) => this.#commits.change('unname_file', { id, ...nameColumns(name) })),
    )
  }

  due(now: number, limit: number): Promise<StoredFile[]> {
    return this.#files('WHERE look_at <= $1 ORDER BY look_at LIMIT $2', toMoment(now), limit)
  }

  async postpone(fileId: string, lookAt: number, version: number): Promise<void> {
    await this.#commits.change('postpone_file', { ...looking(fileId, lookAt), version })
  }

  markDeleting(fileId: string, lookAt: number, version?: number): Promise<boolean> {
    return this.#commits.change('mark_file', { ...looking(fileId, lookAt), version })
  }

  async remove(fileIds: readonly string[]): Promise<void> {
    for (const id of fileIds) while (await this.#commits.change('remove_file', { id: keyOf(id) }));
  }

  async #files(clauses: string, ...values: unknown[]): Promise<StoredFile[]> {
    const rows = await this.#select<{ file: FileRow }>(FILE_ROW, `files ${clauses}`, ...values)
    return rows.map(({ file }) => toFile(file))
  }

  /** `clauses` begin with the table's name. */
  #select<Row>(columns: string, clauses: string, ...values: unknown[]): Promise<Row[]> {
    const text = `SELECT ${columns} FROM ${this.#connection.schema}.${clauses}`
    return this.#connection.query(text, values)
  }
}

const looking = (fileId: string, lookAt: number) => ({
  id: keyOf(fileId),
  look_at: toMoment(lookAt),
})
