import { dirname, join, resolve } from 'node:path'
import type { LoadedConfig } from '../config/load.js'
import { withPeers } from '../optional-peers.js'
import type { Blobs } from './blobs.js'
import { diskBlobs } from './disk.js'

type Place = Pick<LoadedConfig, 'uploads' | 'store' | 'directory'>

export function uploadsFolder({ uploads, store, directory }: Place): string {
  const besideStore = store.type === 'sqlite' ? dirname(store.path) : '.paperclip'
  return resolve(directory, uploads.path ?? join(besideStore, 'uploads'))
}

/** Touches neither disk nor network, so a gateway that gets no file needs no place for one. */
export async function openBlobs(config: Place): Promise<Blobs> {
  const { uploads, store } = config
  if (uploads.s3) {
    const { s3Blobs } = await withPeers(
      'uploads.s3',
      '@aws-sdk/client-s3@3',
      () => import('./s3.js'),
    )
    return s3Blobs(uploads.s3)
  }
  // A file is as safe from a power cut as the record that names it.
  return diskBlobs(uploadsFolder(config), store.type !== 'sqlite' || store.sync === 'full')
}
