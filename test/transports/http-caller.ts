import { createParser } from 'eventsource-parser'
import { onTestFinished } from 'vitest'
import type { RawCaller } from './caller-suite.js'

/** The suite's caller over HTTP, by the global `fetch` or one like it. */
export function httpCaller(url: string, token?: string, fetch = globalThis.fetch): RawCaller {
  const api = `${url}/api/paperclip`
  const received: any[] = []
  const leaving = new AbortController()
  const { signal } = leaving
  const headers = {
    'content-type': 'application/json',
    accept: 'text/event-stream',
    ...(token && { authorization: `Bearer ${token}` }),
  }

  async function exchange(message: any) {
    const { type, payload } = message
    const body = typeof message === 'string' ? message : JSON.stringify(message)
    const response = await (type === 'watch'
      ? fetch(`${api}/runs/${payload.paperclip_id}/events?after=${payload.after ?? 0}`, {
          headers,
          signal,
        })
      : fetch(api, { method: 'POST', headers, body, signal }))
    if (response.headers.get('content-type')?.includes('json')) {
      const reply: any = await response.json()
      // The snapshot that answers a cancel or an answer is no envelope.
      if (reply.type) received.push(reply)
    } else if (response.body) {
      const parser = createParser({ onEvent: ({ data }) => received.push(JSON.parse(data)) })
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text)
    }
  }

  const leave = () => leaving.abort()
  onTestFinished(leave)
  const send = (message: unknown) =>
    exchange(message).catch((error) => signal.aborted || Promise.reject(error))
  return { received, send, leave }
}
