import { mkdir, open, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Blobs } from './blobs.js'

const WRITE_AHEAD_BYTES = 1024 * 1024

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined
  throw error
}

/** The folder is made at the first write. With `flush`, a write waits until the disk has it. */
export function diskBlobs(folder: string, flush: boolean): Blobs {
  return {
    place: folder,
    async write(key, body) {
      await mkdir(folder, { recursive: true, mode: 0o750 })
      // Opened first, so that the file cannot appear after a failed write has been cleared away.
      const file = await open(join(folder, key), 'wx', 0o640)
      await pipeline(body, file.createWriteStream({ highWaterMark: WRITE_AHEAD_BYTES, flush }))
    },
    async read(key, range) {
      const file = await open(join(folder, key)).catch(ifMissing)
      return file?.createReadStream(range)
    },
    has: (key) => stat(join(folder, key)).catch(ifMissing).then(Boolean),
    remove: (key) => rm(join(folder, key)).catch(ifMissing),
    close() {},
  }
}
