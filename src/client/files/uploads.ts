/** Turns the blobs in a value into references, and uploads each blob once. */
import { refusal } from '../../protocol/failures.js'
import { isFileReference, type FileReference } from '../../protocol/file-reference.js'
import { describeDetails, findNonJson, type FoundBlob } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { AttachOptions, Files, FileStore, UploadOptions } from './types.js'

export const UNKNOWN_TYPE = 'application/octet-stream'

export const stopped = () => refusal('cancelled', 'The transfer of the file was stopped.')

const nameOf = (blob: Blob): string => (blob as File).name || 'file'

export function checkReference(file: FileReference): FileReference {
  // In an address, "." and ".." would name another route.
  if (isFileReference(file) && !/^\.*$/.test(file.file_id)) return file
  const message = "That is not a file's reference: { file_id, name, type, size, sha256 }."
  throw refusal('invalid_request', message)
}

const isSameContent = (one: FileReference, other: unknown): other is FileReference =>
  isFileReference(other) &&
  (['name', 'type', 'size', 'sha256'] as const).every((key) => one[key] === other[key])

const valueAt = (value: unknown, path: FoundBlob['path']): unknown =>
  path.reduce((inner, key) => (inner as JsonObject | undefined)?.[key], value)

export function filesOver(store: FileStore): Files {
  const uploaded = new WeakMap<Blob, FileReference>()

  async function upload(blob: Blob, options: UploadOptions = {}): Promise<FileReference> {
    if (typeof blob?.slice !== 'function' || typeof blob.size !== 'number') {
      throw refusal('invalid_request', 'Only a File or Blob can be uploaded.')
    }
    const known = uploaded.get(blob)
    // It may have been deleted or collected since, or the client may act for another user now.
    if (known && (await store.has(known, options.signal))) return { ...known }
    const type = blob.type || UNKNOWN_TYPE
    const file = await store.put({ name: nameOf(blob), type, body: blob }, options)
    uploaded.set(blob, file)
    return { ...file }
  }

  async function attach<Value>(value: Value, options: AttachOptions = {}) {
    const { signal, onProgress, earlier } = options
    const before = earlier ? earlier.catch(() => undefined) : undefined
    const blobs: FoundBlob[] = []
    const detail = findNonJson(value, 2, blobs)
    if (detail) throw refusal('invalid_payload', `${describeDetails('value', [detail])}.`)
    // The caller may change the value while the upload lasts. Each blob becomes `{}`.
    const copy = { value: JSON.parse(JSON.stringify(value)) as Value }
    const total = [...new Set(blobs.map(({ blob }) => blob))].reduce(
      (sum, { size }) => sum + size,
      0,
    )
    const input = (await before)?.input
    const files = new Map<Blob, FileReference>()
    let done = 0

    for (const { blob, path } of blobs) {
      let file = files.get(blob)
      if (!file) {
        const message = `Uploading ${nameOf(blob)}`
        const show = (bytes: number) =>
          onProgress?.({ percent: Math.floor((100 * (done + bytes)) / (total || 1)), message })
        show(0)
        file = await upload(blob, { signal, onProgress: show })
        done += blob.size
        // A call joins its earlier run only with the same references.
        const named = valueAt(input, path)
        if (isSameContent(file, named)) uploaded.set(blob, (file = named))
        files.set(blob, file)
      }
      const keys = ['value', ...path]
      const key = keys.pop()!
      ;(valueAt(copy, keys) as JsonObject)[key] = file
    }
    if (signal?.aborted) throw stopped()
    onProgress?.({})
    return copy.value
  }

  return {
    upload,
    attach,
    get: async (file, signal) => store.get(checkReference(file), signal),
    delete: async (file) => store.delete(checkReference(file)),
  }
}
