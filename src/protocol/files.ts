/** The schema of a file, and how to find files in schemas and values. */
import { z } from 'zod'
import { isFileReference, type FileReference } from './file-reference.js'
import { clip, pointer } from './json.js'
import type { JsonObject } from './messages.js'

export { declaresFiles, isFileReference, type FileReference } from './file-reference.js'

export interface FileOptions {
  /** Media types, such as `application/pdf` or `image/*`. By default, any. */
  types?: readonly string[]
  max_bytes?: number
}

/** Marks a reference's schema, for tools. The bounds are plain JSON Schema, which any validator enforces. */
const FILE_KEYWORD = 'x-paperclip-file'
/** Beside the `pattern` of a reference's `type`: the list that it was made from. */
export const TYPES_KEYWORD = 'x-paperclip-types'

const MEDIA_TYPE = /^[a-z0-9][\w!#$&^.+-]*\/(\*|[a-z0-9][\w!#$&^.+-]*)$/

/** Any file. `file()` narrows it. */
const fileReference = z.object({
  file_id: z.string(),
  name: z.string(),
  type: z.string(),
  size: z.int().min(0),
  sha256: z.string(),
})

/** A parameter, such as a charset, may follow the type. */
export function typesPattern(types: readonly string[]): string {
  const each = types.map((type) => type.replace(/[$^.+/]/g, '\\$&').replace('*', '[^;]+'))
  return `^(?:${each.join('|')}) *(?:;|$)`
}

function typeSchema(given: readonly string[]): z.ZodString {
  if (!Array.isArray(given) || given.length === 0) {
    throw new TypeError('file() takes "types" as a list of one or more, such as ["image/*"].')
  }
  const types = given.map((type) => String(type).toLowerCase())
  if (types.includes('*/*')) return z.string()
  const wrong = types.find((type) => !MEDIA_TYPE.test(type))
  if (wrong !== undefined) {
    throw new TypeError(
      `file() takes media types, such as "application/pdf" or "image/*", not "${clip(wrong)}".`,
    )
  }
  return z
    .string()
    .regex(new RegExp(typesPattern(types), 'u'), `must be ${types.join(' or ')}`)
    .meta({ [TYPES_KEYWORD]: types })
}

/** A file in a contract. A caller may pass a `File` or `Blob`, and the handler gets a reference. */
export function file({ types, max_bytes }: FileOptions = {}): z.ZodType<
  FileReference,
  FileReference | Blob
> {
  if (max_bytes !== undefined && !(Number.isSafeInteger(max_bytes) && max_bytes >= 0)) {
    throw new TypeError(`file() takes "max_bytes" as a whole number, not ${String(max_bytes)}.`)
  }
  const { type, size } = fileReference.shape
  return fileReference
    .extend({
      type: types === undefined ? type : typeSchema(types),
      size: max_bytes === undefined ? size : size.max(max_bytes),
    })
    .meta({ [FILE_KEYWORD]: true })
}

export interface FoundFile {
  /** A JSON Pointer, such as `/messages/0/content/1/file`. */
  path: string
  file: FileReference
}

/** Everything in a JSON value that has the shape of a reference. None of it is known to be true. */
export function findFiles(value: unknown): FoundFile[] {
  const found: FoundFile[] = []
  const path: (string | number)[] = []
  function visit(item: object): void {
    if (isFileReference(item)) return void found.push({ path: pointer(path), file: item })
    for (const key of Array.isArray(item) ? item.keys() : Object.keys(item)) {
      const child = (item as JsonObject)[key]
      if (typeof child !== 'object' || child === null) continue
      path.push(key)
      visit(child)
      path.pop()
    }
  }
  if (typeof value === 'object' && value !== null) visit(value)
  return found
}
