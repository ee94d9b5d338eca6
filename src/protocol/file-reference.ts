/** What stands for a file in a message. It needs no Zod, so the client uses it too. */
import { isObject } from './json.js'

/** A file that the gateway keeps. Pass it on as it is: the gateway refuses an altered one. */
export type FileReference = {
  file_id: string
  name: string
  /** The media type, such as `application/pdf`. */
  type: string
  /** In bytes. */
  size: number
  /** Of the content, in hexadecimal. */
  sha256: string
}

export const isFileReference = (value: unknown): value is FileReference =>
  isObject(value) &&
  typeof value.file_id === 'string' &&
  typeof value.name === 'string' &&
  typeof value.type === 'string' &&
  typeof value.size === 'number' &&
  typeof value.sha256 === 'string'

const judged = new WeakMap<object, boolean>()

/**
 * Whether a JSON Schema, or a whole action of a contract, declares a file anywhere. One written by
 * hand counts if it names a reference's fields. Each object is read once, so asking again is cheap.
 */
export function declaresFiles(schema: unknown): boolean {
  if (!isObject(schema)) return false
  let declares = judged.get(schema)
  if (declares === undefined) {
    const text = JSON.stringify(schema)
    judged.set(schema, (declares = text.includes('"file_id"') && text.includes('"sha256"')))
  }
  return declares
}

/** Whether this very schema is a reference's, from `file()` or written by hand. */
export const isFileSchema = ({ properties }: Record<string, unknown>): boolean =>
  isObject(properties) && 'file_id' in properties && 'sha256' in properties
