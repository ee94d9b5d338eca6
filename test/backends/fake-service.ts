import type { IncomingMessage, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { serve } from '../support/servers.js'

export interface Seen extends Pick<IncomingMessage, 'method' | 'url' | 'headers'> {
  body: any
  at: number
}

export type Handler = (response: ServerResponse, request: Seen) => unknown

/** An HTTP service that knows nothing of Paperclip, and remembers what it was sent. */
export async function fakeService(handler: Handler) {
  const requests: Seen[] = []
  let stopped = 0
  const url = await serve(async (request, response) => {
    const { method, url, headers } = request
    const body = await text(request)
    const seen = { method, url, headers, body: body ? JSON.parse(body) : undefined, at: Date.now() }
    requests.push(seen)
    response.on('close', () => response.writableEnded || stopped++)
    await handler(response, seen)
  })
  return { url, requests, counts: () => ({ begun: requests.length, stopped }) }
}

/** A `chat.completion.chunk`. */
export const chunk = (delta: object, finish_reason: string | null = null) => ({
  id: 'chatcmpl-1',
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta, finish_reason }],
})

export const sse = (messages: unknown[], eol = '\n') =>
  messages
    .map((data) => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}${eol}${eol}`)
    .join('')
