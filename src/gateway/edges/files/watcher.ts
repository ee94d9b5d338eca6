/** Finds the files whose turn has come. It polls, as shares and mounts do not report changes. */
import { messageOf } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import type { FileProcessor } from './processor.js'
import { isSame, type Inbox, type Saved } from './inbox.js'
import type { FilesSettings } from './settings.js'

const POLL_MS = 250

interface Sighting extends Saved {
  /** When the file was first seen in this state. */
  since: number
  unfinished?: boolean
  /** In line, or with the processor. */
  taken?: boolean
}

/** Returns a function to stop. */
export function watchInbox(
  inbox: Inbox,
  processor: FileProcessor,
  { incomplete_ms, max_concurrent }: FilesSettings,
  log: Log,
): () => void {
  const seen = new Map<string, Sighting>()
  const line = new Set<Sighting>()
  let active = 0
  let stopped = false
  let timer: NodeJS.Timeout | undefined
  let lastFault: string | undefined

  const isPatient = ({ since }: Sighting): boolean => performance.now() - since < incomplete_ms

  function advance(): void {
    for (const file of line) {
      if (stopped || active >= max_concurrent) return
      line.delete(file)
      active++
      void processor.handle(file, isPatient(file)).then((outcome) => {
        if (outcome === 'unfinished') Object.assign(file, { unfinished: true, taken: false })
        else seen.delete(file.name)
        active--
        advance()
      })
    }
  }

  /** A file is due once it has stood still from one look to the next. */
  async function ifDue(name: string): Promise<Sighting[]> {
    const before = seen.get(name)
    if (before?.taken) return []
    const stats = await inbox.look(name)
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return []
    if (before && isSame(before.stats, stats)) {
      return before.unfinished && isPatient(before) ? [] : [before]
    }
    seen.set(name, { name, stats, since: performance.now() })
    return []
  }

  async function scan(): Promise<void> {
    const names = new Set(await inbox.list())
    for (const { name, taken } of seen.values()) if (!taken && !names.has(name)) seen.delete(name)
    const looks = await Promise.allSettled([...names].map(ifDue))
    const due = looks.flatMap((look) => (look.status === 'fulfilled' ? look.value : []))
    for (const file of due.sort((one, other) => one.stats.mtimeMs - other.stats.mtimeMs)) {
      file.taken = true
      line.add(file)
    }
    advance()
    const failed = looks.find((look) => look.status === 'rejected')
    if (failed) throw failed.reason
  }

  async function poll(): Promise<void> {
    const cause = await scan().then(() => undefined, messageOf)
    if (cause && !lastFault) log.error({ cause }, 'cannot read the inbox; still trying')
    lastFault = cause
    if (!stopped) timer = setTimeout(() => void poll(), POLL_MS)
  }

  void poll()
  return () => {
    stopped = true
    clearTimeout(timer)
  }
}
