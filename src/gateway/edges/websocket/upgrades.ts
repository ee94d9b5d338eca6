/** Sends a WebSocket's opening request down the way of any other: app, sessions, prefix, origin. */
import { ServerResponse, type IncomingMessage, type Server } from 'node:http'
import type { Socket } from 'node:net'
import { API } from '../http/call.js'

export const PATH = `${API}/ws`
const BEARER = 'bearer.'

const servers = new WeakSet<Server>()
const heads = new WeakMap<IncomingMessage, Buffer>()

/** The bytes that came after an opening request, or nothing if it is an ordinary request. */
export const headOf = (request: IncomingMessage): Buffer | undefined => heads.get(request)

export const subprotocolsOf = ({ headers }: IncomingMessage): string[] =>
  (headers['sec-websocket-protocol'] ?? '').split(',').map((one) => one.trim())

export function routeUpgrades(server: Server): void {
  if (servers.has(server)) return
  servers.add(server)
  server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const path = request.url!.split('?', 1)[0]!.replace(/\/$/, '')
    if (path.endsWith(PATH) && request.headers.upgrade?.toLowerCase() === 'websocket') {
      dispatch(server, request, socket, head)
    } else if (server.listenerCount('upgrade') === 1) {
      decline(server, request, socket, head)
    }
  })
}

function dispatch(server: Server, request: IncomingMessage, socket: Socket, head: Buffer): void {
  socket.on('error', () => socket.destroy())
  const response = new ServerResponse(request)
  try {
    response.assignSocket(socket)
  } catch {
    // It was pipelined behind a request that is still being answered.
    return void socket.destroy()
  }
  response.shouldKeepAlive = false
  response.once('finish', () => socket.destroySoon())
  // A browser can set no header. From here on, every login finds the token in its usual place.
  const bearer = subprotocolsOf(request).find((one) => one.startsWith(BEARER))
  if (bearer) request.headers.authorization = `Bearer ${bearer.slice(BEARER.length)}`
  heads.set(request, head)
  server.emit('request', request, response)
}

/**
 * Node serves an upgrade as a plain request only while nobody listens for upgrades, and some clients
 * offer h2c with each POST. So the server reads the request again, without the offer.
 */
function decline(server: Server, request: IncomingMessage, socket: Socket, head: Buffer): void {
  const { method, url, httpVersion, rawHeaders } = request
  let text = `${method} ${url} HTTP/${httpVersion}\r\n`
  for (let at = 0; at < rawHeaders.length; at += 2) {
    const name = rawHeaders[at]!
    if (name.toLowerCase() !== 'upgrade') text += `${name}: ${rawHeaders[at + 1]}\r\n`
  }
  socket.unshift(Buffer.concat([Buffer.from(`${text}\r\n`, 'latin1'), head]))
  server.emit('encrypted' in socket ? 'secureConnection' : 'connection', socket)
}
