/** The gateway's own addresses. None is ever taken from a Host header. */
import { BlockList, isIP, isIPv6 } from 'node:net'
import type { Config } from '../../config/schema.js'
import { API, type Call } from './call.js'

const loopback = new BlockList()
loopback.addSubnet('127.0.0.0', 8)
loopback.addAddress('::1', 'ipv6')

export function isLoopback(host: string): boolean {
  if (host === '127.0.0.1' || host.toLowerCase() === 'localhost') return true
  const bare = host.replace(/^\[(.*)\]$/, '$1')
  return isIP(bare) !== 0 && loopback.check(bare, isIPv6(bare) ? 'ipv6' : 'ipv4')
}

interface LocalSocket {
  localAddress?: string
  localPort?: number
  encrypted?: boolean
}

/** The address at which a process on this machine reaches a socket. */
export function localUrl({ localAddress = '', localPort, encrypted }: LocalSocket): string {
  const address = localAddress.replace(/^::ffff:/, '').replace(/^(0\.0\.0\.0|::|)$/, '127.0.0.1')
  const host = address.includes(':') ? `[${address}]` : address
  return `${encrypted ? 'https' : 'http'}://${host}:${localPort}`
}

/** The routes' address on a socket. A connection in memory or over a Unix socket has none. */
export function socketBase(socket: LocalSocket, prefix: string): string | undefined {
  return socket.localPort === undefined ? undefined : localUrl(socket) + prefix
}

/** Where agents POST to the gateway, if the configuration or the socket tells. */
export function gatewayUrl(
  server: Config['server'],
  socket: LocalSocket = {},
  prefix = '',
): string | undefined {
  const base = server.internal_url ?? server.public_url ?? socketBase(socket, prefix)
  return base && base + API
}

/** What comes before a route's path in a link for the caller. */
export function publicBase({ site, prefix }: Call): string {
  return site.config.server.public_url ?? prefix
}
