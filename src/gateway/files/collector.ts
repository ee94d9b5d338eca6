/**
 * Removes files: first the record is marked, then the blob goes, and then the record. A kill at any
 * point leaves the record, which is collected again at its `look_at`, so nothing stays for ever.
 */
import { messageOf } from '../../protocol/failures.js'
import type { Log } from '../log.js'
import type { StoredFile } from '../stores/file-store.js'
import type { Blobs } from './blobs.js'
import { holderExists, type FileStores } from './holders.js'

const DAY_MS = 86_400_000
/** How long a file lives that nothing has named. */
export const UNNAMED_MS = DAY_MS
/** A file is named before its run is stored, and the store may be slow. */
const NAMING_MS = 600_000
const RETRY_MS = 60_000
const PAGE = 50

export class FileCollector {
  readonly #stores: FileStores
  readonly #blobs: () => Promise<Blobs>
  readonly #log: Log

  /** `blobs` rejects if this gateway does not have the store's files, which leaves them to another. */
  constructor(stores: FileStores, blobs: () => Promise<Blobs>, log: Log) {
    this.#stores = stores
    this.#blobs = blobs
    this.#log = log
  }

  /** Looks at each file that is due, and keeps it if something still holds it. */
  async collect(now: number): Promise<void> {
    const { files } = this.#stores
    for (let more = true; more;) {
      const page = await files.due(now, PAGE)
      const marked: StoredFile[] = []
      for (const file of page) {
        const { file_id, version, status } = file
        const until = status === 'stored' ? await this.#heldUntil(file_id, now) : undefined
        if (until !== undefined) await files.postpone(file_id, until, version)
        else if (await files.markDeleting(file_id, now + RETRY_MS, version)) marked.push(file)
      }
      await this.#remove(marked)
      more = page.length === PAGE
    }
  }

  /** Deletes files whatever holds them. They are gone for callers even if their blobs must wait. */
  async delete(doomed: readonly Pick<StoredFile, 'file_id' | 'status'>[]): Promise<void> {
    const retryAt = Date.now() + RETRY_MS
    await Promise.all(
      doomed.map(({ file_id }) => this.#stores.files.markDeleting(file_id, retryAt)),
    )
    await this.#remove(doomed)
  }

  async eraseUser(user: string): Promise<void> {
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: StoredFile[] = await this.#stores.files.ofUser(user, after, PAGE)
      await this.delete(page)
      after = page[PAGE - 1]?.file_id
    }
  }

  /** When to look again, or nothing if the file may go. Erasing a holder brings that time forward. */
  async #heldUntil(fileId: string, now: number): Promise<number | undefined> {
    const { files } = this.#stores
    for (;;) {
      const names = await files.names(fileId, PAGE)
      if (names.length === 0) return undefined
      for (const { holder } of names)
        if (await holderExists(this.#stores, holder)) return now + DAY_MS
      if (names.some(({ named_at }) => named_at > now - NAMING_MS)) return now + NAMING_MS
      await files.unname(fileId, names)
    }
  }

  async #remove(marked: readonly Pick<StoredFile, 'file_id' | 'status'>[]): Promise<void> {
    const removed: string[] = []
    const remove = async ({ file_id, status }: (typeof marked)[number]): Promise<void> => {
      try {
        await (await this.#blobs()).remove(file_id, status !== 'stored')
        removed.push(file_id)
      } catch (error) {
        this.#log.warn({ file_id, cause: messageOf(error) }, 'a file will be removed later')
      }
    }
    await Promise.all(marked.map(remove))
    if (removed.length > 0) await this.#stores.files.remove(removed)
  }
}
