/** Where the bytes of files are kept: a folder, or a bucket. The store has their records. */
import type { Readable } from 'node:stream'

/** Both ends are included, as in HTTP. */
export interface ByteRange {
  start: number
  end: number
}

/** A key is always one that the gateway made, never a user's text. */
export interface Blobs {
  /** The folder or bucket, for the operator. */
  readonly place: string
  /** Rejects if `body` throws, which may leave a part of it for `remove`. */
  write(key: string, body: AsyncIterable<Uint8Array>, size?: number): Promise<void>
  /** Gives nothing if there is no such blob. */
  read(key: string, range?: ByteRange): Promise<Readable | undefined>
  has(key: string): Promise<boolean>
  /** With `unfinished`, also what a write that never ended has left. No such blob is no error. */
  remove(key: string, unfinished?: boolean): Promise<void>
  close(): void
}
