import { join, sep } from 'node:path'

/** Names are held as bytes, one to a character, so that one that is not UTF-8 still opens. */
export const RAW = 'latin1'

export const pathOf = (folder: string, name: string): Buffer =>
  Buffer.concat([Buffer.from(join(folder, sep)), Buffer.from(name, RAW)])

export const readable = (name: string): string => Buffer.from(name, RAW).toString()

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code

/** For `catch`: a file that has gone gives nothing. */
export function ifMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error
}
