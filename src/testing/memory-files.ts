import type { FileStore, Upload, UploadOptions } from '../client/files/types.js'
import { filesOver, stopped } from '../client/files/uploads.js'
import { refusal } from '../protocol/failures.js'
import type { FileReference } from '../protocol/file-reference.js'
import { findNonJson, type FoundBlob } from '../protocol/json.js'
import { newPaperclipId } from '../protocol/names.js'

/** A gateway's files, in memory. Like the scripted client, it runs in a browser too. */
export class MemoryFiles implements FileStore {
  readonly forCaller = filesOver(this)
  readonly #contents = new Map<string, Uint8Array<ArrayBuffer>>()

  async put({ name, type, body }: Upload, options: UploadOptions = {}): Promise<FileReference> {
    const bytes = new Uint8Array(await ('size' in body ? body : new Response(body)).arrayBuffer())
    if (options.signal?.aborted) throw stopped()
    options.onProgress?.(bytes.length)
    const file_id = newPaperclipId().replaceAll('-', '').replace('pc', 'pcf-')
    this.#contents.set(file_id, bytes)
    const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
    const sha256 = Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('')
    const bare = type.split(';')[0]!.trim().toLowerCase()
    return { file_id, name, type: bare, size: bytes.length, sha256 }
  }

  async get(file: FileReference): Promise<Response> {
    const headers = { 'content-type': file.type, 'content-length': String(file.size) }
    return new Response(this.#find(file), { headers })
  }

  async has({ file_id }: FileReference): Promise<boolean> {
    return this.#contents.has(file_id)
  }

  async delete(file: FileReference): Promise<void> {
    this.#find(file)
    this.#contents.delete(file.file_id)
  }

  /** The value with a reference for each blob in it. Only then is it a promise. */
  attach<Value>(value: Value): Value | Promise<Value> {
    const blobs: FoundBlob[] = []
    return !findNonJson(value, 2, blobs) && blobs.length ? this.forCaller.attach(value) : value
  }

  #find({ file_id }: FileReference) {
    const bytes = this.#contents.get(file_id)
    if (!bytes) throw refusal('unknown_run', `There is no file ${file_id}.`)
    return bytes
  }
}
