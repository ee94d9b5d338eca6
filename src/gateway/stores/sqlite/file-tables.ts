/** The SQL of users' files. Each method is synchronous; the caller supplies any transaction. */
import type { FileReference } from '../../../protocol/files.js'
import {
  holderIn,
  holderKey,
  NAMES_A_STEP,
  toFile,
  type FileName,
  type FileRow,
  type Holder,
  type Reservation,
  type StoredFile,
} from '../file-store.js'
import type { Statements, Value } from './statements.js'

const FILE = `SELECT id, user, bytes, look_at, status, version, saved_by,
  (SELECT body FROM file_references WHERE key = reference) FROM files`
const UNNAME = 'DELETE FROM file_names WHERE holder = ? AND file_id = ?'

export class FileTables {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  get(id: string): StoredFile | undefined {
    const row = this.#sql.first<FileRow>(`${FILE} WHERE id = ?`, [id])
    return row && toFile(row)
  }

  ofUser(user: string, after: string, limit: number): StoredFile[] {
    const clauses = 'INDEXED BY files_by_user WHERE user = ? AND id > ? ORDER BY id LIMIT ?'
    return this.#files(clauses, [JSON.stringify(user), after, limit])
  }

  /** The next file of any user. */
  after(id: string): StoredFile | undefined {
    const row = this.#sql.first<FileRow>(`${FILE} WHERE id > ? ORDER BY id LIMIT 1`, [id])
    return row && toFile(row)
  }

  due(now: number, limit: number): StoredFile[] {
    const clauses = 'INDEXED BY files_by_look WHERE look_at <= ? ORDER BY look_at LIMIT ?'
    return this.#files(clauses, [now, limit])
  }

  usedBy(user: string): number {
    const sql = 'SELECT bytes FROM file_totals WHERE user = ?'
    return this.#sql.first<[number]>(sql, [JSON.stringify(user)])?.[0] ?? 0
  }

  reserve(reservation: Reservation, quota: number): boolean {
    if (this.usedBy(reservation.user) + reservation.bytes > quota) return false
    this.add({ ...reservation, status: 'uploading', version: 0 })
    return true
  }

  add({ file_id, user, bytes, look_at, status, version, saved_by, reference }: StoredFile): void {
    const values = [
      JSON.stringify(user),
      bytes,
      look_at,
      status,
      version,
      saved_by ? JSON.stringify(saved_by) : null,
    ]
    const key = reference ? this.#addReference(reference) : null
    this.#sql.run('INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)', [file_id, ...values, key])
    this.#count(user, bytes)
  }

  renew({ file_id, bytes, look_at }: Reservation, quota: number): 'renewed' | 'full' | 'gone' {
    const file = this.get(file_id)
    if (file?.status !== 'uploading') return 'gone'
    if (bytes > file.bytes && this.usedBy(file.user) + bytes - file.bytes > quota) return 'full'
    this.#change(file, 'uploading', bytes, look_at, null)
    return 'renewed'
  }

  complete(reference: FileReference, lookAt: number): boolean {
    const file = this.get(reference.file_id)
    if (file?.status !== 'uploading' || file.bytes < reference.size) return false
    this.#change(file, 'stored', reference.size, lookAt, this.#addReference(reference))
    return true
  }

  name(holder: Holder, ids: readonly string[], named_at: number): string[] {
    const stored = "SELECT 1 FROM files WHERE id = ? AND status = 'stored'"
    const missing = ids.filter((id) => !this.#sql.first(stored, [id]))
    if (missing.length > 0) return missing
    for (const id of ids) {
      this.addName(id, { holder, named_at })
      this.#sql.run('UPDATE files SET version = version + 1 WHERE id = ?', [id])
    }
    return []
  }

  addName(id: string, { holder, named_at }: FileName): void {
    const values = [holderKey(holder), id, named_at]
    this.#sql.run('INSERT OR REPLACE INTO file_names VALUES (?, ?, ?)', values)
  }

  isNamed(holder: Holder, id: string): boolean {
    const sql = 'SELECT 1 FROM file_names WHERE holder = ? AND file_id = ?'
    return this.#sql.first(sql, [holderKey(holder), id]) !== undefined
  }

  /** `holder` is a `holderKey`. */
  namedBy(holder: string, after: string, limit: number): string[] {
    const sql = `SELECT file_id FROM file_names WHERE holder = ? AND file_id > ?
      ORDER BY file_id LIMIT ?`
    return this.#sql.all<[string]>(sql, [holder, after, limit]).flat()
  }

  /** In the order of their `holderKey`s. */
  names(id: string, limit: number, after = ''): FileName[] {
    const sql = `SELECT holder, named_at FROM file_names INDEXED BY file_names_by_file
      WHERE file_id = ? AND holder > ? ORDER BY holder LIMIT ?`
    const rows = this.#sql.all<[string, number]>(sql, [id, after, limit])
    return rows.map(([key, named_at]) => ({ holder: holderIn(key), named_at }))
  }

  unname(id: string, names: readonly FileName[]): void {
    for (const { holder, named_at } of names) {
      this.#sql.run(`${UNNAME} AND named_at = ?`, [holderKey(holder), id, named_at])
    }
  }

  postpone(id: string, lookAt: number, version: number): void {
    const sql = 'UPDATE files SET look_at = ? WHERE id = ? AND version = ?'
    this.#sql.run(sql, [lookAt, id, version])
  }

  markDeleting(id: string, lookAt: number, version?: number): boolean {
    const file = this.get(id)
    if (!file || file.version !== (version ?? file.version)) return false
    const sql = 'DELETE FROM file_references WHERE key = (SELECT reference FROM files WHERE id = ?)'
    this.#sql.run(sql, [id])
    this.#change(file, 'deleting', 0, lookAt, null)
    return true
  }

  /** Removes some of a file's names, and with the last of them the file. Returns false once it is done. */
  remove(id: string): boolean {
    if (this.get(id)?.status !== 'deleting') return false
    const names = this.names(id, NAMES_A_STEP)
    this.unname(id, names)
    if (names.length === NAMES_A_STEP) return true
    this.#sql.run('DELETE FROM files WHERE id = ?', [id])
    return false
  }

  /** Removes some of the names of erased runs and conversations. Returns false once none is left. */
  purge(): boolean {
    const sql = this.#sql
    let room = NAMES_A_STEP
    while (room > 0) {
      const [holder] = sql.first<[string]>('SELECT holder FROM erased_holders LIMIT 1') ?? []
      if (holder === undefined) break
      const ids = this.namedBy(holder, '', room)
      for (const id of ids) {
        sql.run(UNNAME, [holder, id])
        sql.run('UPDATE files SET look_at = 0, version = version + 1 WHERE id = ?', [id])
      }
      if (ids.length < room) sql.run('DELETE FROM erased_holders WHERE holder = ?', [holder])
      room -= ids.length + 1
    }
    return room < NAMES_A_STEP
  }

  #change(
    file: StoredFile,
    status: StoredFile['status'],
    bytes: number,
    lookAt: number,
    reference: number | null,
  ): void {
    this.#sql.run(
      'UPDATE files SET status = ?, bytes = ?, look_at = ?, reference = ?, version = version + 1 WHERE id = ?',
      [status, bytes, lookAt, reference, file.file_id],
    )
    this.#count(file.user, bytes - file.bytes)
  }

  /** Gives its key. */
  #addReference(reference: FileReference): number {
    this.#sql.run('INSERT INTO file_references VALUES (NULL, ?)', [JSON.stringify(reference)])
    return this.#sql.number('SELECT last_insert_rowid()')
  }

  #count(user: string, bytes: number): void {
    if (bytes === 0) return
    const [name, total] = [JSON.stringify(user), this.usedBy(user) + bytes]
    if (total > 0) this.#sql.run('INSERT OR REPLACE INTO file_totals VALUES (?, ?)', [name, total])
    else this.#sql.run('DELETE FROM file_totals WHERE user = ?', [name])
  }

  #files(clauses: string, values: Value[]): StoredFile[] {
    return this.#sql.all<FileRow>(`${FILE} ${clauses}`, values).map(toFile)
  }
}
