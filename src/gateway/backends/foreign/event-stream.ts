/** A reply of server-sent events. Each event has the limit of one message; the stream has none. */
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { MAX_TIMEOUT_MS } from '../../../protocol/limits.js'
import type { Reply } from './http-calls.js'
import { toLost, tooLarge, type Lost } from './service.js'

/** A `retry` field comes as an event of its own, with no data. */
type ServerEvent = EventSourceMessage & { retry?: number }

export const isEventStream = ({ statusCode, headers }: Reply): boolean =>
  statusCode < 300 && /^text\/event-stream/i.test(String(headers['content-type']))

/** Gives every event before the first that is too large. */
export async function* eventsOf({ body }: Reply, maxBytes: number): AsyncGenerator<ServerEvent> {
  const events: ServerEvent[] = []
  let overflowed = false
  const parser = createParser({
    maxBufferSize: maxBytes,
    onEvent: (event) => void events.push(event),
    // An SDK sets a timer by this, and one past 24.8 days would fire at once.
    onRetry: (ms) => void events.push({ data: '', retry: Math.min(ms, MAX_TIMEOUT_MS) }),
    onError: ({ type }) => void (overflowed ||= type === 'max-buffer-size-exceeded'),
  })
  const decoder = new TextDecoder()
  let afterCr = false
  for await (const bytes of body) {
    // The parser holds back a line that ends in CR until it has seen whether LF follows.
    const text = decoder.decode(bytes, { stream: true })
    const rest = afterCr && text.startsWith('\n') ? text.slice(1) : text
    afterCr = text.endsWith('\r')
    parser.feed(afterCr ? `${rest}\n` : rest)
    for (const event of events.splice(0)) {
      if (Buffer.byteLength(event.data) > maxBytes) throw tooLarge(maxBytes)
      yield event
    }
    if (overflowed) throw tooLarge(maxBytes)
  }
}

/**
 * The same events, for an SDK that parses a `Response` itself. It fails with a `Lost`.
 * `vet` gives each event's data as the SDK should see it, or throws.
 */
export function boundedStream(
  reply: Reply,
  maxBytes: number,
  vet: (data: string) => string,
  failed?: (lost: Lost) => void,
): ReadableStream<Uint8Array> {
  const events = eventsOf(reply, maxBytes)
  return new ReadableStream(
    {
      async pull(stream) {
        try {
          const next = await events.next()
          if (next.done) stream.close()
          else stream.enqueue(Buffer.from(format({ ...next.value, data: vet(next.value.data) })))
        } catch (error) {
          reply.discard()
          const lost = toLost(error)
          failed?.(lost)
          throw lost
        }
      },
      cancel: () => reply.discard(),
    },
    // An error empties a stream's queue, and so would lose the events that came before it.
    { highWaterMark: 0 },
  )
}

function format({ id, event = 'message', data, retry }: ServerEvent): string {
  if (retry !== undefined) return `retry: ${retry}\n\n`
  const place = id === undefined ? '' : `id: ${id}\n`
  return `${place}event: ${event}\ndata: ${data.replaceAll('\n', '\ndata: ')}\n\n`
}
