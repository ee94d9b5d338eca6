import { once } from 'node:events'
import { onTestFinished } from 'vitest'
import { WebSocket, type ClientOptions } from 'ws'
import { listening } from './caller-suite.js'

export interface Opening extends ClientOptions {
  token?: string
  protocols?: string[]
}

/** Opens a raw socket to the gateway at `url`. Rejects with the status and body of a refusal. */
export async function openSocket(url: string, { token, protocols, ...options }: Opening = {}) {
  const offered = protocols ?? ['paperclip', ...(token ? [`bearer.${token}`] : [])]
  const ws = new WebSocket(`${url.replace('http', 'ws')}/api/paperclip/ws`, offered, options)
  onTestFinished(() => ws.terminate())
  const received: any[] = []
  let headers: string[] = []
  ws.on('error', () => {})
  ws.on('upgrade', ({ rawHeaders }) => (headers = rawHeaders))
  ws.on('message', (data) => received.push(JSON.parse(String(data))))
  ws.on('unexpected-response', async (_, response) => {
    ws.emit('error', new Error(`${response.statusCode} ${(await response.toArray()).join('')}`))
  })
  const closed = new Promise<number>((resolve) => ws.once('close', resolve))
  await once(ws, 'open')
  const send = (message: object | string) =>
    ws.send(typeof message === 'string' ? message : JSON.stringify(message))
  return listening({ ws, headers, closed, received, send, leave: () => ws.terminate() })
}
