import { onTestFinished } from 'vitest'
import { serveHttp } from '../../src/agent/index.js'
import { LineSplitter } from '../../src/protocol/lines.js'

export async function standalone(agent) {
  const { url, close } = await serveHttp(agent, { port: 0 })
  onTestFinished(close)
  return url
}

export const post = (url, body, init = {}) =>
  fetch(`${url}/paperclip`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    ...init,
  })

/** Gathers a stream's lines as they arrive. */
export async function open(url, body, init?) {
  const response = await post(url, body, init)
  const stream = { response, lines: [], raw: '' }
  const splitter = new LineSplitter(Infinity, (line) => stream.lines.push(JSON.parse(line)))
  const done = (async () => {
    for await (const chunk of response.body) {
      stream.raw += Buffer.from(chunk)
      splitter.push(chunk)
    }
    return stream.lines
  })().catch(() => 'broken')
  return Object.assign(stream, { done })
}
export const run = async (url, body) => (await open(url, body)).done
