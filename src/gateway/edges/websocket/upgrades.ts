/** Sends a WebSocket's opening request down the way of any other: app, sessions, prefix, origin. */
import { ServerResponse, type IncomingMessage, type Server } from 'node:http'
import type { Socket } from 'node:net'
import { API } from '../http/call.js'

export const PATH = `${API}/ws`
const BEARER = 'bearer.'

type Upgrade = [request: IncomingMessage, socket: Socket, head: Buffer]

const servers = new WeakSet<Server>()
const heads = new WeakMap<IncomingMessage, Buffer>()

/** The bytes that came after an opening request, or nothing if it is an ordinary request. */
export const headOf = (request: IncomingMessage): Buffer | undefined => heads.get(request)

export const subprotocolsOf = ({ headers }: IncomingMessage): string[] =>
  (headers['sec-websocket-protocol'] ?? '').split(',').map((one) => one.trim())

export function routeUpgrades(server: Server): void {
  if (servers.has(server)) return
  servers.add(server)
  server.on('upgrade', (...upgrade: Upgrade) => {
    if (server.listenerCount('upgrade') === 1) decline(server, ...upgrade)
  })
  // A listener would not do: an app's own WebSocket server takes or destroys every upgrade it hears.
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean
  server.emit = (event: string, ...args: unknown[]): boolean => {
    if (event !== 'upgrade' || !isOurs(args[0] as IncomingMessage)) return emit(event, ...args)
    dispatch(server, ...(args as Upgrade))
    return true
  }
}

function isOurs({ url, headers }: IncomingMessage): boolean {
  const path = url!.split('?', 1)[0]!.replace(/\/$/, '')
  return path.endsWith(PATH) && headers.upgrade?.toLowerCase() === 'websocket'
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
