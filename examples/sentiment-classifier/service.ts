/** An ordinary JSON service: POST /classify with `{ "text": "…" }` gives `{ "result": … }`. */
import type { IncomingMessage, RequestListener } from 'node:http'
import { json } from 'node:stream/consumers'
import { classify } from './lexicon.js'

const MAX_BYTES = 1_000_000

async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
  if (request.url !== '/classify') return [404, { error: 'The only address is /classify.' }]
  if (request.method !== 'POST') return [405, { error: 'Use POST.' }]
  const length = Number(request.headers['content-length'])
  if (Number.isNaN(length)) return [411, { error: 'Send a Content-Length.' }]
  if (length > MAX_BYTES) return [413, { error: 'The body is over 1 MB.' }]
  const body = (await json(request).catch(() => null)) as { text?: unknown } | null
  if (typeof body?.text !== 'string') return [400, { error: 'Send JSON with a string "text".' }]
  return [200, { result: classify(body.text) }]
}

export const sentimentService: RequestListener = (request, response) => {
  void answer(request).then(([status, body]) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
  )
}
