/** Where the bytes of files are kept: a folder, or a bucket. The store has their records. */
import { dirname, join, resolve } from 'node:path'
import type { Readable } from 'node:stream'
import type { LoadedConfig } from '../config/load.js'
import { withPeers } from '../optional-peers.js'
import { diskBlobs } from './disk.js'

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

type Place = Pick<LoadedConfig, 'uploads' | 'store' | 'directory'>

export function uploadsFolder({ uploads, store, directory }: Place): string {
  const besideStore = store.type === 'sqlite' ? dirname(store.path) : '.paperclip'
  return resolve(directory, uploads.path ?? join(besideStore, 'uploads'))
}

/** Touches neither disk nor network, so a gateway that gets no file needs no place for one. */
export async function openBlobs(config: Place): Promise<Blobs> {
  const { uploads, store } = config
  if (uploads.s3) {
    const packages = '@aws-sdk/client-s3@3 @aws-sdk/lib-storage@3'
    const { s3Blobs } = await withPeers('uploads.s3', packages, () => import('./s3.js'))
    return s3Blobs(uploads.s3)
  }
  // A file is as safe from a power cut as the record that names it.
  return diskBlobs(uploadsFolder(config), store.type !== 'sqlite' || store.sync === 'full')
}
