import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

/**
 * An OpenAI-compatible server. It answers "Refund" with two tool calls and a reply, and "Fail" with
 * an error. Anything else it repeats after "Heard: ", and at each "|" it waits for `release`.
 */
export async function scriptedModel() {
  const requests: { messages: any[]; model: string; authorization?: string; closed: boolean }[] = []
  let release = () => {}

  const server = createServer(async (request, response) => {
    const { messages, model } = (await json(request)) as any
    const seen = { messages, model, authorization: request.headers.authorization, closed: false }
    requests.push(seen)
    response.on('close', () => (seen.closed = true))
    const at = messages.findLastIndex(({ role }: any) => role === 'user')
    const { content: asked } = messages[at]
    const said: string = typeof asked === 'string' ? asked : asked[0].text
    if (said === 'Fail') return void response.writeHead(401).end('{"error":{"message":"Bad key"}}')

    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const write = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`)
    const send = (delta: object) => write({ choices: [{ index: 0, delta }] })
    const results = messages.slice(at).filter(({ role }: any) => role === 'tool').length
    const name = said === 'Refund' && ['find_order', 'refund_order'][results]
    const text =
      said === 'Refund' ? ['Looking.', 'Asking.', 'Settled.'][results]! : `Heard: ${said}`
    for (const [index, content] of text.split('|').entries()) {
      if (index > 0) await new Promise<void>((resolve) => (release = resolve))
      send({ content })
    }
    if (name) {
      const call = { name, arguments: '{"order_id":"1043"}' }
      send({ tool_calls: [{ index: 0, id: `call-${results}`, type: 'function', function: call }] })
    }
    write({
      choices: [{ index: 0, delta: {}, finish_reason: name ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: 100, completion_tokens: 7 },
    })
    response.end('data: [DONE]\n\n')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    release: () => release(),
    close: () => server.close().closeAllConnections(),
  }
}
