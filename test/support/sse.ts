import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { expect } from 'vitest'

/** Reads a stream of envelopes in the background. The arrays grow as messages arrive. */
export function readStream(response: Response) {
  const messages: (EventSourceMessage & { envelope: any })[] = []
  const events: any[] = []
  const comments: string[] = []
  const parser = createParser({
    onComment: (comment) => comments.push(comment),
    onEvent(message) {
      const envelope = JSON.parse(message.data)
      messages.push({ ...message, envelope })
      if (envelope.type === 'event') events.push(envelope.payload)
    },
  })
  const closing = new AbortController()
  const finished = response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }), closing)
  finished.catch(() => {})

  return {
    headers: response.headers,
    messages,
    events,
    comments,
    /** Waits for the first event of that name. */
    async until(name: string) {
      await expect.poll(() => events.map(({ event }) => event)).toContain(name)
      return events.find(({ event }) => event === name)
    },
    /** Every event, once the gateway has closed the stream. Rejects if it was cut instead. */
    all: () => finished.then(() => events),
    close: () => closing.abort(),
  }
}
