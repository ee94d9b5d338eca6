/** What an edge or a back end may ask about files. Each refusal is a PaperclipError. */
import type { Readable } from 'node:stream'
import { PaperclipError, refusal } from '../../protocol/failures.js'
import type { FileReference } from '../../protocol/files.js'
import { clip } from '../../protocol/json.js'
import type { LoadedConfig } from '../config/load.js'
import type { Log } from '../log.js'
import type { Caller } from '../runs/caller.js'
import { findRun } from '../runs/family.js'
import { isSameRun } from '../runs/run.js'
import { StartupError } from '../startup-error.js'
import type { StoredFile } from '../stores/file-store.js'
import type { Store } from '../stores/store.js'
import type { Blobs, ByteRange } from './blobs.js'
import { FileCollector } from './collector.js'
import { mayRead, nameForFamily } from './holders.js'
import { isFileId, newFileId } from './ids.js'
import { UploadsMarker } from './marker.js'
import { openBlobs } from './open-blobs.js'
import type { UploadLimits } from './settings.js'
import { Upload, type NewFile } from './upload.js'

function unknownFile(id: string): PaperclipError {
  const message = `There is no file "${clip(id)}". It may have been deleted, or its run may be past retention.`
  return refusal('unknown_run', message)
}

/** The cause may hold paths and addresses, so it goes only to the log. */
function unavailable(cause: unknown): never {
  if (cause instanceof PaperclipError) throw cause
  const why =
    cause instanceof StartupError
      ? 'This gateway does not share its uploads with the others of its cluster.'
      : "The gateway's place for uploads is failing, or is full."
  throw refusal('overloaded', `${why} Its log has the cause, under the traceback_id.`, { cause })
}

export class FileService {
  readonly collector: FileCollector
  readonly #store: Store
  readonly #blobs: Blobs
  readonly #limits: UploadLimits
  readonly #marker?: UploadsMarker

  private constructor(
    store: Store,
    blobs: Blobs,
    limits: UploadLimits,
    log: Log,
    marker?: UploadsMarker,
  ) {
    this.#store = store
    this.#blobs = blobs
    this.#limits = limits
    this.#marker = marker
    this.collector = new FileCollector(store, () => this.#sharedBlobs(), log)
  }

  static async open(config: LoadedConfig, store: Store, log: Log): Promise<FileService> {
    const blobs = await openBlobs(config)
    const marker =
      config.store.type === 'sqlite' ? undefined : new UploadsMarker(store.values, blobs)
    await marker?.checkAtStart(config.uploads, log).catch((error: unknown) => {
      blobs.close()
      throw error
    })
    return new FileService(store, blobs, config.uploads, log, marker)
  }

  /** Stores a file as the caller's. An agent's is its user's, and is held by its run. */
  async save({ user, parent }: Caller, file: NewFile): Promise<FileReference> {
    const { files, runs } = this.#store
    const file_id = newFileId()
    const saved_by = parent && { id: parent.id, created_at: parent.created_at }
    const upload = new Upload(files, this.#limits, { file_id, user, saved_by }, file)
    const blobs = await this.#sharedBlobs(true).catch(unavailable)
    await upload.reserve()
    try {
      const reference = await upload.writeTo(blobs)
      if (!parent) return reference
      const run = await findRun(runs, parent)
      if (!run) throw refusal('unauthorized', 'The run was deleted while it saved the file.')
      await nameForFamily(this.#store, run.header, [file_id])
      return reference
    } catch (error) {
      // If the store is failing, the reservation runs out instead.
      await this.collector.delete([{ file_id, status: 'uploading' }]).catch(() => {})
      return unavailable(error)
    }
  }

  async find(caller: Caller, id: string): Promise<FileReference> {
    return (await this.#find(caller, id)).reference!
  }

  /** The bytes of a file from `find`. */
  async read({ file_id }: FileReference, range?: ByteRange): Promise<Readable> {
    const body = await this.#sharedBlobs()
      .then((blobs) => blobs.read(file_id, range))
      .catch(unavailable)
    if (body) return body
    if (!(await this.#store.files.get(file_id))?.reference) throw unknownFile(file_id)
    return unavailable(new Error(`${file_id} is missing from ${this.#blobs.place}.`))
  }

  async delete(caller: Caller, id: string): Promise<void> {
    const file = await this.#find(caller, id)
    const allowed = caller.parent
      ? file.saved_by && isSameRun(file.saved_by, caller.parent)
      : caller.admin || caller.user === file.user
    if (allowed) return this.collector.delete([file])
    throw refusal(
      'forbidden',
      `Only its owner, an admin or the run that saved it may delete ${id}.`,
    )
  }

  close(): void {
    this.#blobs.close()
  }

  async #find(caller: Caller, id: string): Promise<StoredFile> {
    const file = isFileId(id) && (await this.#store.files.get(id))
    if (file && file.reference && (await mayRead(this.#store, caller, file))) return file
    throw unknownFile(id)
  }

  async #sharedBlobs(claim = false): Promise<Blobs> {
    await this.#marker?.check(claim)
    return this.#blobs
  }
}
