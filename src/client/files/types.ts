import type { FileReference } from '../../protocol/file-reference.js'
import type { Progress } from '../../protocol/messages.js'

export interface UploadOptions {
  /** Aborting stops the transfer, which rejects with the code `cancelled`. */
  signal?: AbortSignal
  /** Gets the number of bytes that have been sent so far. */
  onProgress?: (bytes: number) => void
}

/** A stream can be sent only once, so only a `Blob` outlasts a lost connection. */
export interface Upload {
  name: string
  type: string
  body: Blob | ReadableStream<Uint8Array>
}

/** Where files are kept: at a gateway, or in a test's memory. A missing file is `unknown_run`. */
export interface FileStore {
  put(upload: Upload, options?: UploadOptions): Promise<FileReference>
  get(file: FileReference, signal?: AbortSignal): Promise<Response>
  has(file: FileReference, signal?: AbortSignal): Promise<boolean>
  delete(file: FileReference): Promise<void>
}

export interface AttachOptions {
  signal?: AbortSignal
  /** Its last call, once all is uploaded, gets `{}`. */
  onProgress?: (progress: Progress) => void
  /** The snapshot of the run that has this call's id already. It rejects if there is no such run. */
  earlier?: '' | Promise<{ input?: unknown }>
}

/** What a client does with files. Over HTTP it is loaded when first needed. */
export interface Files extends Pick<FileStore, 'get' | 'delete'> {
  upload(blob: Blob, options?: UploadOptions): Promise<FileReference>
  /** Uploads the blobs in a value, and gives a copy with their references. */
  attach<Value>(value: Value, options?: AttachOptions): Promise<Value>
}
