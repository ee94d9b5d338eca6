import type { UIMessageChunk } from 'ai'
import { PaperclipError } from '../../protocol/failures.js'
import { isEnding } from '../../protocol/flow.js'
import { isRestated } from '../../protocol/fold.js'
import type { RunEvent } from '../../protocol/messages.js'
import type { Run } from '../run.js'
import { replyWriter, RESET } from './reply.js'

/** Called once the chat has taken the last chunk of the run with this id. */
type OnRead = (id: string) => void

/** Each chunk costs a render, so a backlog gets one delta for each part, and its latest progress. */
function merged(chunks: UIMessageChunk[]): UIMessageChunk[] {
  const byPart = new Map<string | number, UIMessageChunk>()
  let resets = 0
  for (const [index, chunk] of chunks.entries()) {
    if (chunk.type === RESET.type) resets++
    const key = 'id' in chunk ? `${resets} ${chunk.type} ${chunk.id}` : index
    const before = byPart.get(key)
    if (before && 'delta' in before && 'delta' in chunk) before.delta += chunk.delta
    else byPart.set(key, chunk)
  }
  return [...byPart.values()]
}

function restatementAfter(run: Run, seq: number): RunEvent[] {
  const later = run.state.events.slice(seq)
  const end = later.findIndex((event) => !isRestated(event))
  return end < 0 ? later : later.slice(0, end)
}

async function* chunksOf(
  run: Run,
  onRead: OnRead,
  joinedAt: number,
): AsyncGenerator<UIMessageChunk, void> {
  let translate: ReturnType<typeof replyWriter> | undefined
  const backlog: RunEvent[] = []
  let withdrawnTo = 0
  let begun = false
  for await (const event of run.events()) {
    backlog.push(event)
    if (event.seq <= joinedAt && event.event === 'retrying') withdrawnTo = event.seq
    if (event.seq < joinedAt) continue
    const write = (translate ??= replyWriter(withdrawnTo, (seq) => restatementAfter(run, seq)))
    const waiting = backlog.splice(0).flatMap((one) => [...write(one)])
    // Not sooner, or a run that fails at once would leave an empty message. Under the same id, a
    // replay replaces what the chat already has of this reply.
    if (!begun && waiting.length) {
      begun = true
      yield { type: 'start', messageId: run.id }
    }
    yield* merged(waiting)
    if (isEnding(event.event)) onRead(run.id)
    // An `error` chunk would reach the app as a bare message, without its code.
    if (event.event === 'failed') throw new PaperclipError(event.payload, { paperclip_id: run.id })
  }
}

/**
 * The run as one assistant message, for a reader who joined when its last event was `joinedAt`.
 * Cancelling the stream stops watching; the run continues.
 */
export function replyStream(
  run: Run,
  onRead: OnRead,
  joinedAt = 0,
): ReadableStream<UIMessageChunk> {
  const chunks = chunksOf(run, onRead, joinedAt)
  return new ReadableStream(
    {
      async pull(controller) {
        const next = await chunks.next()
        if (next.done) controller.close()
        else controller.enqueue(next.value)
      },
      // Not awaited: it settles only at the run's next event.
      cancel: () => void chunks.return(),
    },
    // A stream that fails throws away its queue, so nothing may wait there.
    { highWaterMark: 0 },
  )
}
