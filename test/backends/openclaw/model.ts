import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

/** One request from OpenClaw. The script writes the reply, at once or bit by bit. */
export class ModelCall {
  /** Whether OpenClaw hung up before the reply's end. */
  dropped = false

  constructor(
    readonly messages: any[],
    private readonly response: ServerResponse,
  ) {
    response.on('close', () => (this.dropped = !response.writableEnded))
  }

  /** Everything that the model was shown. */
  get prompt() {
    return JSON.stringify(this.messages)
  }

  say(content: string) {
    return this.#chunk({ content })
  }

  use(name: string, args: object) {
    const call = { name, arguments: JSON.stringify(args) }
    this.#chunk({ tool_calls: [{ index: 0, id: 'use1', type: 'function', function: call }] })
    this.end('tool_calls')
  }

  end(reason = 'stop') {
    const usage = { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13 }
    this.#chunk({}, reason).response.write(`data: ${JSON.stringify({ choices: [], usage })}\n\n`)
    this.response.end('data: [DONE]\n\n')
  }

  refuse(status: number, message: string) {
    this.response.writeHead(status, { 'content-type': 'application/json' })
    this.response.end(JSON.stringify({ error: { message } }))
  }

  #chunk(delta: object, finish_reason?: string) {
    if (!this.response.headersSent) this.response.setHeader('content-type', 'text/event-stream')
    this.response.write(
      `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`,
    )
    return this
  }
}

type Script = (call: ModelCall, index: number) => unknown

/** The language model behind OpenClaw. It is OpenClaw's proxy too, and lets nothing through. */
export async function scriptedModel() {
  const cues: { script: Script; calls: ModelCall[] }[] = []
  const server = createServer(async (request, response) => {
    if (request.url !== '/v1/chat/completions') return void response.writeHead(403).end()
    const { messages } = (await json(request)) as any
    const call = new ModelCall(messages, response)
    const asked = JSON.stringify(messages.filter((message: any) => message.role === 'user'))
    const cue = cues[Number([...asked.matchAll(/cue-(\d+)/g)].at(-1)?.[1])]
    if (cue) cue.script(call, cue.calls.push(call) - 1)
    else call.refuse(400, 'There is no script for this prompt.')
  })
  server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 No\r\n\r\n'))
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Gives the message that sets a script off, and the calls that it has had. */
    cue(script: Script) {
      const calls: ModelCall[] = []
      return { message: `cue-${cues.push({ script, calls }) - 1}`, calls }
    },
    close: () => void server.close().closeAllConnections(),
  }
}
