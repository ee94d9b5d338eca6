/** The folder of responses. */
import { randomUUID } from 'node:crypto'
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathOf } from './paths.js'

const DRAFT = '.paperclip-draft-'

/** The response appears whole, and is on the disk when this resolves. */
export async function writeResponse(outbox: string, name: string, message: object): Promise<void> {
  const draft = join(outbox, DRAFT + randomUUID())
  await mkdir(outbox, { recursive: true })
  try {
    await writeFile(draft, `${JSON.stringify(message)}\n`, { flag: 'wx', flush: true })
    await rename(draft, pathOf(outbox, name))
  } catch (error) {
    await rm(draft, { force: true })
    throw error
  }
  // Windows and some shares cannot flush a folder.
  await flush(outbox).catch(() => {})
}

/** Clears up after a crash. If a draft is another gateway's, that one writes it again. */
export async function removeDrafts(outbox: string): Promise<void> {
  const drafts = (await readdir(outbox)).filter((name) => name.startsWith(DRAFT))
  await Promise.allSettled(drafts.map((name) => rm(join(outbox, name))))
}

async function flush(folder: string): Promise<void> {
  const handle = await open(folder)
  await handle.sync().finally(() => handle.close())
}
