/** Agents of each kind that stream more than any socket or pipe can hold. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'
import { missing, python, sdk } from '../../python/python.js'
import { tempFolder } from '../../support/folder.js'
import { a2aAgent } from '../a2a-agent.js'
import { chunk, fakeService, sse } from '../fake-service.js'
import { mcpReplies } from '../scripted-mcp.js'

/** 40 MB in all. */
export const FLOOD = { pieces: 800, size: 50_000 }
export const patiently = { timeout: 60_000 }

export interface Flooder {
  config: Record<string, unknown>
  request: { action: string; input: Record<string, unknown> }
  /** How many pieces the agent has produced. */
  produced(): number
}

/** Resolves to the number of pieces once it has stopped growing. */
export async function stalled(agent: Flooder): Promise<number> {
  const seen: number[] = []
  const isStill = () => seen.unshift(agent.produced()) > 5 && seen[0] > 0 && seen[0] === seen[5]
  await expect.poll(isStill, { ...patiently, interval: 100 }).toBe(true)
  return seen[0]
}

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url))

function progressFile() {
  const PROGRESS = join(tempFolder(), 'progress')
  writeFileSync(PROGRESS, '')
  const read = () => readFileSync(PROGRESS, 'utf8')
  return {
    PROGRESS,
    produced: () => read().replace('!', '').length,
    returned: () => read().includes('!'),
  }
}

function onSdk(program: string[], type: string, action = 'flood') {
  return async (maxUnsent = 2 ** 20) => {
    const { PROGRESS, ...progress } = progressFile()
    const env = { PROGRESS, MAX_UNSENT: String(maxUnsent), PYTHONPATH: sdk }
    const agent = { ...progress, request: { action, input: FLOOD } }
    if (type === 'stdio') return { ...agent, config: { type, command: [...program, type], env } }
    const child = spawn(program[0], [program[1], type], {
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    const url = String((await once(child.stdout, 'data'))[0]).trim()
    return { ...agent, config: { type, url } }
  }
}

const [js, py] = [
  [process.execPath, here('agent.js')],
  [python, here('agent.py')],
]
export const SDKS = ['http', 'stdio'].flatMap((type) => [
  { name: `TypeScript over ${type}`, type, skip: undefined, start: onSdk(js, type) },
  { name: `Python over ${type}`, type, skip: missing, start: onSdk(py, type) },
])
export const PLAIN_PYTHON = ['http', 'stdio'].map((type) => ({
  name: `a plain Python function over ${type}`,
  skip: missing,
  start: onSdk(py, type, 'flood_plain'),
}))

const replies = mcpReplies('{"content":[]}')
const work = { action: 'work', input: FLOOD }

function foreignChild(settings: object) {
  return async (): Promise<Flooder> => {
    const { PROGRESS, produced } = progressFile()
    const command = [process.execPath, here('foreign-child.js')]
    const env = { PROGRESS, REPLIES: JSON.stringify(replies) }
    return { config: { ...settings, command, env }, request: work, produced }
  }
}

function source() {
  let count = 0
  async function flood(write: (text: string, n: number) => unknown) {
    while (count < FLOOD.pieces) await write(String(count).padEnd(FLOOD.size), count++)
  }
  const floodEvents = (response: ServerResponse, eventOf: (text: string, n: number) => object) =>
    flood((text, n) => new Promise((written) => response.write(sse([eventOf(text, n)]), written)))
  return { produced: () => count, flood, floodEvents }
}

const EVENTS = { 'content-type': 'text/event-stream' }

async function openai(): Promise<Flooder> {
  const { produced, floodEvents } = source()
  const { url } = await fakeService(async (response) => {
    await floodEvents(response.writeHead(200, EVENTS), (content) => chunk({ content }))
    response.end(sse([chunk({}, 'stop'), '[DONE]']))
  })
  const request = { action: 'chat', input: { message: 'Go' } }
  return { config: { type: 'openai', url: `${url}/v1`, model: 'm' }, request, produced }
}

async function mcpOverHttp(): Promise<Flooder> {
  const { produced, floodEvents } = source()
  const { url } = await fakeService(async (response, { body }) => {
    if (body?.id === undefined) return response.writeHead(body ? 202 : 405).end()
    response.writeHead(200, EVENTS)
    if (body.method === 'tools/call') {
      await floodEvents(response, (message, progress) => ({
        jsonrpc: '2.0',
        method: 'notifications/progress',
        params: { progressToken: body.params._meta.progressToken, progress, message },
      }))
    }
    response.end(sse([replies[body.method].replace('"$ID"', JSON.stringify(body.id))]))
  })
  return { config: { type: 'mcp', url }, request: work, produced }
}

/** The SDK's server gives the card. It does not wait for its socket, so the stream is written here. */
async function a2a(): Promise<Flooder> {
  const { produced, floodEvents } = source()
  const { config } = await a2aAgent(() => {}, {
    async before({ body: { id } }, response) {
      const reply = (result: object) => ({ jsonrpc: '2.0', id, result })
      const update = (status: object) =>
        reply({ statusUpdate: { taskId: 't', contextId: 'c', status } })
      const state = 'TASK_STATE_WORKING'
      response.writeHead(200, EVENTS)
      response.write(sse([reply({ task: { id: 't', contextId: 'c', status: { state } } })]))
      await floodEvents(response, (text, n) =>
        update({ state, message: { messageId: `m${n}`, role: 'ROLE_AGENT', parts: [{ text }] } }),
      )
      response.end(sse([update({ state: 'TASK_STATE_COMPLETED' })]))
    },
  })
  return { config, request: { action: 'work', input: { text: 'Go' } }, produced }
}

/** Real OpenClaw cannot be made to send this much. Its ticks here are due once in 30 days. */
async function openclaw(): Promise<Flooder> {
  const { produced, flood } = source()
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  new WebSocketServer({ server }).on('connection', (ws) => {
    const send = (frame: object) => new Promise((sent) => ws.send(JSON.stringify(frame), sent))
    void send({ type: 'event', event: 'connect.challenge', payload: { nonce: 'n', ts: 1 } })
    ws.on('message', async (data) => {
      const { id, method, params } = JSON.parse(data.toString())
      const reply = (payload: object) => send({ type: 'res', id, ok: true, payload })
      const policy = { tickIntervalMs: 30 * 86_400_000, maxPayload: 1e6 }
      if (method !== 'agent') return reply({ server: {}, policy })
      await reply({ status: 'accepted' })
      await flood((text, itemId) => {
        const payload = {
          runId: params.idempotencyKey,
          stream: 'assistant',
          data: { text, itemId },
        }
        return send({ type: 'event', event: 'agent', payload })
      })
      await reply({ status: 'ok' })
    })
  })
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`
  const request = { action: 'chat', input: { message: 'Go' } }
  return { config: { type: 'openclaw', url, token: 'a-token' }, request, produced }
}

export const FOREIGN = [
  { name: 'flat over stdio', start: foreignChild({ type: 'stdio', protocol: 'flat' }) },
  { name: 'MCP over stdio', start: foreignChild({ type: 'mcp' }) },
  { name: 'MCP over HTTP', start: mcpOverHttp },
  { name: 'OpenAI', start: openai },
  { name: 'A2A', start: a2a },
  { name: 'OpenClaw', start: openclaw },
].map((kind) => ({ ...kind, skip: undefined }))
