/** A server for each kind of back end, which says its samples with one of them mutated. */
import { once } from 'node:events'
import { createServer as createHttpServer, type IncomingMessage } from 'node:http'
import { createServer, type AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'
import { envelope } from '../support/caller.js'
import { serve } from '../support/servers.js'
import { fill } from './mutations.js'
import * as samples from './reply-samples.js'

type Samples = Record<string, unknown>

export class Script {
  mutant?: { sample: unknown; text: string }

  isMutated = (sample: unknown) => sample !== undefined && this.mutant?.sample === sample

  one(sample: unknown, values?: Samples): Buffer {
    return fill(this.isMutated(sample) ? this.mutant!.text : JSON.stringify(sample), values)
  }

  /** A good copy follows a mutant, so that a gateway which ignores it is not left waiting. */
  last(sample: unknown, values?: Samples): Buffer[] {
    const [said, good] = [this.one(sample, values), fill(JSON.stringify(sample), values)]
    return said.equals(good) ? [said] : [said, good]
  }

  /** A whole run. A sample that is not a usual part of one is said only if it is the mutant. */
  run({ handshake, started, completed, ...others }: Samples, values?: Samples): Buffer[] {
    const first = [handshake, started, ...Object.values(others).filter(this.isMutated)]
    const said = first.filter(Boolean).map((sample) => this.one(sample, values))
    return [...said, ...this.last(completed, values)]
  }

  /** A run that is one reply. */
  reply({ completed, failed }: Samples): Buffer {
    return this.one(this.isMutated(failed) ? failed : completed)
  }
}

const framed = (before: string, after: string) => (messages: Buffer[]) =>
  Buffer.concat(messages.flatMap((one) => [Buffer.from(before), one, Buffer.from(after)]))
const asLines = framed('', '\n')
const asEvents = framed('data: ', '\n\n')

interface Reply {
  body: Buffer
  type?: string
  status?: number
}
const stream = (messages: Buffer[]): Reply => ({
  body: asEvents(messages),
  type: 'text/event-stream',
})

function overHttp(answer: (message: any, request: IncomingMessage) => Reply): Promise<string> {
  return serve(async (request, response) => {
    const message = await json(request).catch(() => ({}))
    const { body, type = 'application/json', status = 200 } = answer(message, request)
    response.writeHead(status, { 'content-type': type }).end(body)
  })
}

/** Gives the command of a child whose lines `answer` answers. */
async function overStdio(answer: (message: any) => Buffer[]): Promise<string[]> {
  const server = createServer({ noDelay: true }, (socket) => {
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => line.endsWith('}') && socket.write(asLines(answer(JSON.parse(line)))))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const relay = fileURLToPath(new URL('relay.js', import.meta.url))
  return [process.execPath, relay, String((server.address() as AddressInfo).port)]
}

const described = envelope('contract', samples.contract)

function native(script: Script, { type, payload }: any): Buffer[] {
  if (type === 'describe') return script.last(described)
  return type === 'request' ? script.run(samples.native, { ID: payload.paperclip_id }) : []
}

function mcp(script: Script, { id: RPC, method, params }: any): Buffer[] {
  if (RPC === undefined || method === undefined) return []
  if (method === 'initialize') return script.last(samples.mcpOpening.initialize, { RPC })
  if (method === 'tools/list') return script.last(samples.mcpOpening.tools, { RPC })
  if (method === 'tools/call') {
    return script.run(samples.mcp, { RPC, TOKEN: params._meta?.progressToken })
  }
  const error = { code: -32601, message: 'Method not found' }
  return [Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: RPC, error }))]
}

async function openclaw(script: Script) {
  const server = createHttpServer((request, response) => {
    request.resume().on('end', () => response.end(script.reply(samples.openclawTool)))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close().closeAllConnections())
  new WebSocketServer({ server }).on('connection', (ws) => {
    const say = (frames: Buffer[]) => frames.forEach((frame) => ws.send(frame, { binary: false }))
    ws.on('error', () => {}).on('message', (data) => {
      const { id: RPC, method, params } = JSON.parse(String(data))
      if (method === 'connect') say(script.last(samples.openclawOpening.hello, { RPC }))
      else if (method === 'agent' && !params.agentId) {
        say(script.run(samples.openclaw, { RPC, ID: params.idempotencyKey }))
      } else say([fill(JSON.stringify(samples.openclaw.completed), { RPC })])
    })
    say(script.last(samples.openclawOpening.challenge))
  })
  await once(server, 'listening')
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { type: 'openclaw', url, token: 'stand-in-token', tools: ['read'] }
}

export interface StandIn {
  name: string
  /** What it says during a run. */
  replies: Samples
  /** What it says when a gateway first meets it. */
  opening?: Samples
  action?: string
  /** Gives its entry under `agents`. */
  start(script: Script): Promise<object>
}

const older = (protocol: string, whole: Samples, lines: Samples): StandIn[] => [
  {
    name: `${protocol} over HTTP`,
    replies: whole,
    async start(script) {
      const url = await overHttp(() => ({ body: script.reply(whole) }))
      return { type: 'http', protocol, url, contract: samples.contract }
    },
  },
  {
    name: `${protocol} over stdio`,
    replies: lines,
    async start(script) {
      const command = await overStdio(({ requestId }) =>
        script.run(lines, { ID: requestId?.replace('req_', '') }),
      )
      return { type: 'stdio', protocol, command, contract: samples.contract }
    },
  },
]

export const STAND_INS: StandIn[] = [
  {
    name: '1.2 over HTTP',
    replies: samples.native,
    opening: { contract: described },
    start: async (script) => ({
      type: 'http',
      url: await overHttp((message) =>
        message.type === 'describe'
          ? { body: script.one(described) }
          : { body: asLines(native(script, message)), type: 'application/x-ndjson' },
      ),
    }),
  },
  {
    name: '1.2 over stdio',
    replies: samples.native,
    start: async (script) => ({
      type: 'stdio',
      command: await overStdio((message) => native(script, message)),
    }),
  },
  ...older('1.0', samples.oneZero, samples.oneZeroLines),
  ...older('flat', samples.flat, samples.flatLines),
  {
    name: 'REST',
    replies: samples.rest,
    async start(script) {
      const url = await overHttp(() => ({
        body: script.reply(samples.rest),
        status: script.isMutated(samples.rest.failed) ? 422 : 200,
      }))
      return { type: 'rest', actions: { chat: { url, result: '$.result' } } }
    },
  },
  {
    name: 'openai',
    replies: samples.openai,
    async start(script) {
      const url = await overHttp(() => stream([...script.run(samples.openai), fill('[DONE]')]))
      return { type: 'openai', url: `${url}/v1`, model: 'm' }
    },
  },
  {
    name: 'MCP over HTTP',
    replies: samples.mcp,
    opening: samples.mcpOpening,
    start: async (script) => ({
      type: 'mcp',
      url: await overHttp((message, { method }) => {
        const said = mcp(script, message)
        if (said.length > 0) return stream(said)
        return { body: fill(''), status: method === 'POST' ? 202 : 405 }
      }),
    }),
  },
  {
    name: 'MCP over stdio',
    replies: samples.mcp,
    start: async (script) => ({
      type: 'mcp',
      command: await overStdio((message) => mcp(script, message)),
    }),
  },
  {
    name: 'A2A agent',
    replies: samples.a2a,
    opening: { card: samples.a2aCard },
    async start(script) {
      const url: string = await overHttp(({ id: RPC, method }) => {
        // The address has a path, so that no added byte can make it another port's.
        if (!method) return { body: script.one(samples.a2aCard, { URL: `${url}/rpc/` }) }
        if (method === 'SendStreamingMessage') return stream(script.run(samples.a2a, { RPC }))
        const isSend = method === 'SendMessage'
        return { body: script.one(isSend ? samples.a2a.completed : samples.a2aSnapshot, { RPC }) }
      })
      return { type: 'a2a', url }
    },
  },
  {
    name: 'OpenClaw',
    replies: samples.openclaw,
    opening: samples.openclawOpening,
    start: openclaw,
  },
  { name: 'OpenClaw tool', replies: samples.openclawTool, action: 'read', start: openclaw },
]
