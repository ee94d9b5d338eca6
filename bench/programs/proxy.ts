/** The two halves of the bare proxy. */
import { randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Envelope } from 'paperclip-protocol'
import { Pool } from 'undici'
import { announce } from './announce.js'

type Forward = (text: string) => Promise<string>

const headers = { 'content-type': 'application/json' }

export function forwardTo(url: string): Forward {
  const agentUrl = new URL(url)
  const pool = new Pool(agentUrl.origin)
  return async (text) => {
    const request = JSON.parse(text) as Envelope
    request.payload.paperclip_id = `pc-${randomUUID()}`
    request.payload.attempt = 1
    request.payload.meta = { timeout_ms: 30_000 }
    const body = JSON.stringify(request)
    const reply = await pool.request({ path: agentUrl.pathname, method: 'POST', headers, body })

    const lines = (await reply.body.text()).trimEnd()
    const batch = JSON.parse(lines.slice(lines.lastIndexOf('\n') + 1)) as Envelope | Envelope[]
    const ending = (Array.isArray(batch) ? batch.at(-1)! : batch).payload
    const { data } = ending.payload as { data: unknown }
    const payload = {
      status: ending.event === 'completed' ? 'success' : 'error',
      data,
      metadata: {},
    }
    return JSON.stringify({ version: '1.2', type: 'response', payload })
  }
}

export function serveCalls(forward: Forward): void {
  const server = createServer((request, response) => {
    let text = ''
    request.setEncoding('utf8').on('data', (chunk: string) => (text += chunk))
    request.on('end', () => {
      forward(text).then(
        (reply) => response.setHeader('content-type', 'application/json').end(reply),
        (error) => response.writeHead(502).end(String(error)),
      )
    })
  })
  server.listen(0, '127.0.0.1', () => {
    announce(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
  })
}
