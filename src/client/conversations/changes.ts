/** Hearing that conversations have changed, and reading them again. */
import type { PaperclipError } from '../../protocol/failures.js'
import { rest } from '../backoff.js'
import { isPassing } from '../http/connection.js'
import { ignore } from '../quiet.js'
import type { Transport } from '../transport.js'

const RETRY_MS = 3000
/** A first read waits this long for the stream, since one made before it opens must be made again. */
const OPENING_MS = 300

interface Reader {
  onChange: (conversation_id?: string) => void
  onError?: (error: PaperclipError) => void
}

/** One stream for all readers. Gives the function that adds one, which returns the way to stop. */
export function sharedChanges(transport: Transport): (reader: Reader) => () => void {
  const readers = new Set<Reader>()
  let open: AbortController | undefined
  let opening: ReturnType<typeof setTimeout> | undefined

  function receive({ conversation_id }: { conversation_id?: string } = {}): void {
    clearTimeout(opening)
    opening = undefined
    readers.forEach((reader) => reader.onChange(conversation_id))
  }

  /** A chat stays open through a night with no network, so this gives up only when it is refused. */
  async function keepOpen({ signal }: AbortController): Promise<void> {
    try {
      await transport.watchConversations({ signal, opened: receive, receive })
    } catch (error) {
      if (signal.aborted) return
      const mine = open!
      if (!isPassing(error, 'network', 'gateway')) open = undefined
      for (const reader of [...readers]) reader.onError?.(error as PaperclipError)
      if (open === mine) await rest(RETRY_MS, signal)
      if (open === mine) void keepOpen(mine)
    }
  }

  return (reader) => {
    readers.add(reader)
    if (!open) {
      opening ??= setTimeout(receive, OPENING_MS)
      void keepOpen((open = new AbortController()))
    } else if (!opening) queueMicrotask(() => readers.has(reader) && reader.onChange())
    return () => {
      readers.delete(reader)
      if (readers.size) return
      clearTimeout(opening)
      open?.abort()
      open = opening = undefined
    }
  }
}

/** Runs `read` one at a time. All who ask while one is under way share the next. */
export function oneAtATime(read: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve()
  let next: Promise<void> | undefined
  return () =>
    (next ??= last =
      last.catch(ignore).then(() => {
        next = undefined
        return read()
      }))
}
