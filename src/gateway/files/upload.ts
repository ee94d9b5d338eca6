/** One upload: its room in the user's quota, and its bytes on their way to a blob. */
import { createHash } from 'node:crypto'
import { PaperclipError, refusal } from '../../protocol/failures.js'
import type { FileReference } from '../../protocol/files.js'
import type { FileStore, Reservation } from '../stores/file-store.js'
import type { Blobs } from './blobs.js'
import { UNNAMED_MS } from './collector.js'
import type { UploadLimits } from './settings.js'

/** The room of an upload whose gateway has died is given back after this long. */
const RESERVATION_MS = 60_000
/** An upload of unknown size reserves an eighth more than it has sent, and at most this much more. */
const AHEAD_BYTES = 8 * 1024 * 1024

export interface NewFile {
  name: string
  type: string
  body: AsyncIterable<Uint8Array>
  /** If it is known beforehand. */
  size?: number
}

const cutShort = (): PaperclipError =>
  refusal('invalid_request', 'The upload was cut short. Send the file again.')
const deleted = (): PaperclipError =>
  refusal('conflict', 'The upload was erased before it ended. Send the file again.')

/** Passes the body on, and turns a failure to read it into a refusal. */
async function* untilCut(body: NewFile['body']): NewFile['body'] {
  const chunks = body[Symbol.asyncIterator]()
  const next = () => chunks.next().catch(() => Promise.reject(cutShort()))
  try {
    for (let read = await next(); !read.done; read = await next()) yield read.value
  } finally {
    await chunks.return?.()
  }
}

export class Upload {
  readonly #files: FileStore
  readonly #limits: UploadLimits
  readonly #owner: Omit<Reservation, 'bytes' | 'look_at'>
  readonly #file: NewFile
  readonly #hash = createHash('sha256')
  #received = 0
  #reserved = 0
  #renewing: Promise<unknown> = Promise.resolve()
  /** Why the body stopped. It is kept here because `Blobs.write` may reject with another error. */
  #fault?: PaperclipError

  constructor(
    files: FileStore,
    limits: UploadLimits,
    owner: Omit<Reservation, 'bytes' | 'look_at'>,
    file: NewFile,
  ) {
    this.#files = files
    this.#limits = limits
    this.#owner = owner
    this.#file = file
  }

  /** Refuses a file whose stated size is past a limit, before any of it is read. */
  async reserve(): Promise<void> {
    const { size = 0 } = this.#file
    this.#checkSize(size)
    const quota = this.#limits.max_bytes_per_user
    if (!(await this.#files.reserve(this.#reservation(size), quota))) throw this.#overQuota()
    this.#reserved = size
  }

  /** If it rejects, the record and a part of the blob are still to be removed. */
  async writeTo(blobs: Blobs): Promise<FileReference> {
    const { file_id } = this.#owner
    const { name, type, size } = this.#file
    const timer = setInterval(() => void this.#renew(0).catch(() => {}), RESERVATION_MS / 4).unref()
    try {
      await blobs.write(file_id, this.#metered(), size)
    } catch (error) {
      throw this.#fault ?? error
    } finally {
      clearInterval(timer)
    }
    const sha256 = this.#hash.digest('hex')
    const reference = { file_id, name, type, size: this.#received, sha256 }
    if (!(await this.#files.complete(reference, Date.now() + UNNAMED_MS))) throw deleted()
    return reference
  }

  async *#metered(): AsyncIterable<Uint8Array> {
    const { body, size } = this.#file
    try {
      for await (const chunk of untilCut(body)) {
        this.#received += chunk.length
        if (this.#received > this.#reserved) await this.#grow()
        this.#hash.update(chunk)
        yield chunk
      }
      if (this.#received !== (size ?? this.#received)) throw cutShort()
    } catch (error) {
      this.#fault ??= error instanceof PaperclipError ? error : undefined
      throw error
    }
  }

  async #grow(): Promise<void> {
    const needed = this.#received
    this.#checkSize(needed)
    const ample = needed + Math.min(Math.floor(needed / 8), AHEAD_BYTES)
    let outcome = await this.#renew(Math.min(ample, this.#limits.max_bytes))
    if (outcome === 'full') outcome = await this.#renew(needed)
    if (outcome !== 'renewed') throw outcome === 'full' ? this.#overQuota() : deleted()
  }

  /** One at a time, so that the timer's renewal cannot undo a growth. */
  #renew(atLeast: number): ReturnType<FileStore['renew']> {
    const renewed = this.#renewing.then(async () => {
      const bytes = Math.max(atLeast, this.#reserved)
      const quota = this.#limits.max_bytes_per_user
      const outcome = await this.#files.renew(this.#reservation(bytes), quota)
      if (outcome === 'renewed') this.#reserved = bytes
      return outcome
    })
    this.#renewing = renewed.catch(() => {})
    return renewed
  }

  #reservation(bytes: number): Reservation {
    return { ...this.#owner, bytes, look_at: Date.now() + RESERVATION_MS }
  }

  #checkSize(bytes: number): void {
    const { max_bytes } = this.#limits
    if (bytes <= max_bytes) return
    const message = `The file is larger than ${max_bytes} bytes. Send a smaller one, or raise uploads.max_bytes.`
    throw refusal('too_large', message)
  }

  #overQuota(): PaperclipError {
    const message = `The file would take its user past ${this.#limits.max_bytes_per_user} bytes of files. Delete some, or raise uploads.max_bytes_per_user.`
    return refusal('too_large', message)
  }
}
