import type { UIMessageChunk } from 'ai'
import { PaperclipError } from '../../protocol/failures.js'
import type { RunSnapshot } from '../../protocol/messages.js'
import type { Run } from '../run.js'
import { replyWriter } from './reply.js'

/** How far the run had come when its reader joined. */
type Past = Pick<RunSnapshot, 'attempt' | 'last_seq'>

/** Each chunk costs a render, so a backlog gets one delta for each part, and its latest progress. */
function merged(chunks: UIMessageChunk[]): UIMessageChunk[] {
  const byPart = new Map<string | number, UIMessageChunk>()
  for (const [index, chunk] of chunks.entries()) {
    const key = 'id' in chunk ? `${chunk.type} ${chunk.id}` : index
    const before = byPart.get(key)
    if (before && 'delta' in before && 'delta' in chunk) before.delta += chunk.delta
    else byPart.set(key, chunk)
  }
  return [...byPart.values()]
}

async function* chunksOf(run: Run, past: Past): AsyncGenerator<UIMessageChunk, void> {
  const translate = replyWriter(past.attempt)
  const waiting: UIMessageChunk[] = []
  let begun = false
  for await (const event of run.events()) {
    waiting.push(...translate(event))
    if (event.seq < past.last_seq) continue
    // Not sooner, or a run that fails at once would leave an empty message. Under the same id, a
    // replay replaces what the chat already has of this reply.
    if (!begun && waiting.length) {
      begun = true
      yield { type: 'start', messageId: run.id }
    }
    yield* merged(waiting.splice(0))
    // An `error` chunk would reach the app as a bare message, without its code.
    if (event.event === 'failed') throw new PaperclipError(event.payload, { paperclip_id: run.id })
  }
}

/** The run as one assistant message. Cancelling the stream stops watching; the run continues. */
export function replyStream(
  run: Run,
  past: Past = { attempt: 1, last_seq: 0 },
): ReadableStream<UIMessageChunk> {
  const chunks = chunksOf(run, past)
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
