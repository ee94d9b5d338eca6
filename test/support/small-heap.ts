/** A gateway with a 256 MB heap, and callers who do not read. */
import { once } from 'node:events'
import { request } from 'node:http'
import { connect, type Socket } from 'node:net'
import { expect, onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { spawnGateway } from './gateway-process.js'
import { rawAgent, type Script } from './raw-agent.js'

export const MB = 1_000_000

const reporter = new URL('./report-memory.js', import.meta.url).href

export async function smallHeapPair(script: Script, config: Record<string, any> = {}) {
  const agent = await rawAgent(script)
  const { worker, paperclip, ...rest } = config
  const gateway = await spawnGateway(
    {
      agents: { worker: { ...agent.config, ...worker } },
      paperclip: { timeout_ms: 120_000, handshake_timeout_ms: 30_000, ...paperclip },
      ...rest,
    },
    undefined,
    ['env', `NODE_OPTIONS=--max-old-space-size=256 --import=${reporter}`],
  )
  const reports = () => gateway.logs.filter(({ msg }) => msg === 'memory')

  /** What the process holds after a collection, on the heap and off it. */
  async function memory(): Promise<number> {
    const earlier = reports().length
    gateway.child.kill('SIGUSR2')
    await expect.poll(() => reports().length).toBeGreaterThan(earlier)
    return reports().at(-1).bytes
  }

  async function bytesInFlight(): Promise<number> {
    const text = await (await fetch(`${gateway.url}/metrics`)).text()
    return Number(/^paperclip_bytes_in_flight (.+)$/m.exec(text)![1])
  }

  return { gateway, agent, memory, bytesInFlight }
}

/** Sends an HTTP request, and reads nothing. `length` may promise more than the body has. */
export function sendAndStall(url: string, line: string, body = '', length = body.length): Socket {
  const { hostname, port, host } = new URL(url)
  const socket = connect(Number(port), hostname).on('error', () => {})
  onTestFinished(() => void socket.destroy())
  const headers = `host: ${host}\r\ncontent-type: application/json\r\ncontent-length: ${length}`
  const dialects = 'accept: application/json\r\na2a-version: 1.0'
  socket.pause().write(`${line} HTTP/1.1\r\n${headers}\r\n${dialects}\r\n\r\n${body}`)
  return socket
}

/** Starts a run, and gives the status. `fetch` would copy the body, and stall the other senders. */
export async function postBytes(url: string, body: Buffer): Promise<number> {
  const headers = { 'content-type': 'application/json', prefer: 'respond-async' }
  const sent = request(`${url}/api/paperclip`, { method: 'POST', headers }).end(body)
  const [reply] = await once(sent, 'response')
  return reply.resume().statusCode
}

export async function openSocket(url: string): Promise<WebSocket> {
  const ws = new WebSocket(`${url.replace('http', 'ws')}/api/paperclip/ws`, 'paperclip', {
    // A mask of zeros spares a copy of each message.
    generateMask: (mask) => void mask.fill(0),
  })
  onTestFinished(() => ws.terminate())
  await once(ws, 'open')
  return ws.on('error', () => {})
}
