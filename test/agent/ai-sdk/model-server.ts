/** An OpenAI-compatible server with scripted replies. Like a real one, it refuses a call left open. */
import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

/** Text, a delta of the stream, a whole chunk, or something to do with the response. */
export type Piece = string | object | ((response: ServerResponse) => unknown)

export const call = (name: string, input: unknown, id = 'call_0', fields = {}) => ({
  call: {
    id,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
    ...fields,
  },
})

export const refuse = (status: number, message: string) => (response: ServerResponse) =>
  response
    .writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': '1' })
    .end(JSON.stringify({ error: { message } }))

export const hang = (response: ServerResponse) => once(response, 'close')

function isWellFormed(messages: any[]): boolean {
  let open: string[] = []
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === 'tool' ? !open.includes(tool_call_id) : open.length > 0) return false
    open = role === 'tool' ? open.filter((id) => id !== tool_call_id) : tool_calls.map((c) => c.id)
    if (new Set(open).size < open.length) return false
  }
  return open.length === 0
}

async function play(pieces: Piece[], response: ServerResponse) {
  const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`)
  let index = 0
  for (const piece of pieces as any[]) {
    if (typeof piece === 'function') await piece(response)
    else if (typeof piece === 'string') send({ choices: [{ delta: { content: piece } }] })
    else if (piece.call) {
      send({ choices: [{ delta: { tool_calls: [{ index: index++, ...piece.call }] } }] })
    } else send(piece.choices || piece.error ? piece : { choices: [{ delta: piece }] })
    if (response.writableEnded || response.destroyed) return
  }
  send({ created: 1, choices: [{ delta: {}, finish_reason: index ? 'tool_calls' : 'stop' }] })
  send({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 3 } })
  response.end('data: [DONE]\n\n')
}

export async function modelServer() {
  const requests: any[] = []
  let replies: Piece[][] = []
  const server = createServer(async (request, response) => {
    const body: any = await json(request)
    requests.push(body)
    response.setHeader('content-type', 'text/event-stream')
    const reply = isWellFormed(body.messages) ? replies.shift() : [refuse(400, 'An open call.')]
    await play(reply ?? [refuse(404, 'The script is over.')], response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    script(...next: Piece[][]) {
      requests.length = 0
      replies = next
    },
    close: () => void server.close().closeAllConnections(),
  }
}
