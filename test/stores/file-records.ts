import { expect } from 'vitest'
import type { FileStore } from '../../src/gateway/stores/file-store.js'

export const referenceTo = (file_id: string, size = 1, name = 'a.txt') => ({
  ...{ file_id, name, size },
  ...{ type: 'text/plain', sha256: 'a'.repeat(64) },
})

/** Stores the record of a file of one byte. */
export async function addFile(files: FileStore, file_id: string, user = 'ada', name?: string) {
  expect(await files.reserve({ file_id, user, bytes: 1, look_at: 10 }, Infinity)).toBe(true)
  expect(await files.complete(referenceTo(file_id, 1, name), 50)).toBe(true)
  return (await files.get(file_id))!
}
