/** Requests saved in one folder, answered in another. */
import { mkdir, realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import { messageOf } from '../../../protocol/failures.js'
import { StartupError } from '../../startup-error.js'
import type { OpenEdge } from '../edge.js'
import { FileProcessor } from './processor.js'
import { Inbox } from './inbox.js'
import { removeDrafts } from './outbox.js'
import { watchInbox } from './watcher.js'

export const openFiles: OpenEdge = async (site) => {
  const { files, directory } = site.config
  if (!files) return undefined
  const from = resolve(directory, files.inbox)
  const to = resolve(directory, files.outbox)
  if ((await makeFolder('inbox', from)) === (await makeFolder('outbox', to))) {
    throw new StartupError(
      `files.inbox and files.outbox are the same folder, ${from}, so responses would be read as requests. Give each its own.`,
    )
  }
  if ((await realpath(from)) === (await realpath(directory))) {
    throw new StartupError(
      `files.inbox is the project's own folder, ${from}, so files such as package.json would be taken as requests. Name a folder inside it.`,
    )
  }
  // An outbox that cannot be used is reported when there is a response for it.
  await removeDrafts(to).catch(() => {})

  const inbox = new Inbox(from)
  const processor = new FileProcessor(site, inbox, to)
  let paused = false
  let stop: (() => void) | undefined
  return {
    start() {
      if (!paused) stop = watchInbox(inbox, processor, files, site.log)
    },
    pause() {
      paused = true
      stop?.()
    },
    close: () => processor.close(),
  }
}

/** Gives its real path. */
async function makeFolder(key: string, path: string): Promise<string> {
  try {
    await mkdir(path, { recursive: true })
    return await realpath(path)
  } catch (error) {
    throw new StartupError(
      `files.${key} cannot be made: ${messageOf(error)}. Name a folder that the gateway may write to.`,
    )
  }
}
