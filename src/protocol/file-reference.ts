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
