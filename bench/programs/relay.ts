/**
 * Parses the agent's events and forwards them as SSE, with one write for each chunk that it reads.
 * It checks, stores and logs nothing.
 */
import type { ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { StringDecoder } from 'node:string_decoder'
import type { Envelope } from 'paperclip-protocol'
import { listen, onBody, sendTo } from './proxy.js'

const send = sendTo(process.argv[2]!)

async function* toMessages(chunks: AsyncIterable<Buffer>): AsyncIterable<string> {
  const decoder = new StringDecoder()
  let rest = ''
  for await (const chunk of chunks) {
    const lines = (rest + decoder.write(chunk)).split('\n')
    rest = lines.pop()!
    let messages = ''
    for (const line of lines) {
      if (line) messages += `data: ${JSON.stringify(JSON.parse(line))}\n\n`
    }
    if (messages) yield messages
  }
}

async function relay(text: string, response: ServerResponse): Promise<void> {
  const reply = await send(JSON.parse(text) as Envelope)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  await pipeline(toMessages(reply), response)
}

listen((request, response) => {
  onBody(request, (text) => void relay(text, response).catch(() => response.destroy()))
})
