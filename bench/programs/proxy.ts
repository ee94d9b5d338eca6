/** What every rival needs to speak to a caller and to the agent, and the bare proxy's two halves. */
import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Envelope } from 'paperclip-protocol'
import { Pool, type Dispatcher } from 'undici'
import { announce } from './announce.js'

type Forward = (text: string) => Promise<string>

export const headers = { 'content-type': 'application/json' }
export const TIMEOUT_MS = 30_000

/** Adds what a gateway owes the agent to a caller's request, and gives the body to send. */
export function toAttempt(request: Envelope): string {
  request.payload.paperclip_id = `pc-${randomUUID()}`
  request.payload.attempt = 1
  request.payload.meta = { timeout_ms: TIMEOUT_MS }
  return JSON.stringify(request)
}

/** Sends requests to the agent on kept-alive connections, and gives the body of each reply. */
export function sendTo(url: string) {
  const { origin, pathname: path } = new URL(url)
  const pool = new Pool(origin)
  return async (request: Envelope): Promise<Dispatcher.ResponseData['body']> =>
    (await pool.request({ path, method: 'POST', headers, body: toAttempt(request) })).body
}

/** The result in the last line of the agent's reply. Throws unless the run completed. */
export function resultOf(reply: string): unknown {
  const lines = reply.trimEnd()
  const { payload } = JSON.parse(lines.slice(lines.lastIndexOf('\n') + 1)) as Envelope
  if (payload.event !== 'completed') throw new Error(`The run did not complete: ${lines}`)
  return (payload.payload as { data: unknown }).data
}

export const success = (data: unknown): object => ({
  version: '1.2',
  type: 'response',
  payload: { status: 'success', data, metadata: {} },
})

export function forwardTo(url: string): Forward {
  const send = sendTo(url)
  return async (text) => {
    const reply = await send(JSON.parse(text) as Envelope)
    return JSON.stringify(success(resultOf(await reply.text())))
  }
}

export function onBody(request: IncomingMessage, listener: (text: string) => void): void {
  let text = ''
  request.setEncoding('utf8').on('data', (chunk: string) => (text += chunk))
  request.on('end', () => listener(text))
}

export function serveCalls(forward: Forward): void {
  listen((request, response) => {
    onBody(request, (text) => {
      forward(text).then(
        (reply) => response.setHeader('content-type', 'application/json').end(reply),
        (error) => response.writeHead(502).end(String(error)),
      )
    })
  })
}

/** A side waits for its turn with its connections open, longer than Node's default allows. */
export function listen(listener: RequestListener, keepAliveTimeout = 72_000): void {
  const server = createServer({ keepAliveTimeout }, listener)
  server.listen(0, '127.0.0.1', () => {
    announce(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
  })
}
