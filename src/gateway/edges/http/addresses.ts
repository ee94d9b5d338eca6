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

export interface LocalSocket {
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

/** Where agents POST to the gateway. */
export function gatewayUrl(server: Config['server'], socket: LocalSocket, prefix = ''): string {
  return `${server.internal_url ?? server.public_url ?? localUrl(socket) + prefix}${API}`
}

/** What comes before a route's path in a link for the caller. */
export function publicBase({ site, prefix }: Call): string {
  return site.config.server.public_url ?? prefix
}
