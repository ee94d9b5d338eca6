/** The connections to one origin, direct or through a proxy. */
import { once } from 'node:events'
import { connect, isIP } from 'node:net'
import { unescape } from 'node:querystring'
import { connect as connectSecurely } from 'node:tls'
import { Pool, ProxyAgent, type Dispatcher } from 'undici'
import { hostOf, portOf, proxyFor } from './proxy.js'

const CONNECT_MS = 5_000
/**
 * How long an idle connection is kept, unless its server says how long it will wait. gunicorn waits
 * 2 s and does not say, and a request that crosses its close cannot be told from one that ran.
 */
const IDLE_MS = 1_000

const TIMEOUTS = {
  connectTimeout: CONNECT_MS,
  keepAliveTimeout: IDLE_MS,
  headersTimeout: 0,
  bodyTimeout: 0,
}

export interface Route {
  dispatcher: Dispatcher
  /** Goes before each request's path. */
  prefix: string
  /** Names and values for each request that does not set them itself. */
  headers: [string, string][]
}

export function routeTo(url: URL): Route {
  const proxy = proxyFor(url)
  if (!proxy) return { dispatcher: new Pool(url.origin, TIMEOUTS), prefix: '', headers: [] }

  const login = `${unescape(proxy.username)}:${unescape(proxy.password)}`
  const token = login === ':' ? undefined : `Basic ${Buffer.from(login).toString('base64')}`
  // Many proxies open a tunnel only to port 443, so plain HTTP asks for the whole URL instead.
  if (url.protocol === 'http:' && proxy.protocol === 'http:') {
    const headers: Route['headers'] = [['host', url.host]]
    if (token) headers.push(['proxy-authorization', token])
    return { dispatcher: new Pool(proxy.origin, TIMEOUTS), prefix: url.origin, headers }
  }
  const dispatcher = new ProxyAgent({
    ...TIMEOUTS,
    uri: proxy.origin,
    token,
    proxyTls: { timeout: CONNECT_MS },
    clientFactory: (origin, options) =>
      new Pool(origin, { ...options, headersTimeout: CONNECT_MS }),
  })
  return { dispatcher, prefix: '', headers: [] }
}

/**
 * Checks that something listens at a URL, or at its proxy, for a service that has no request to
 * test it with.
 */
export async function knock(address: string | URL): Promise<void> {
  const url = proxyFor(new URL(address)) ?? new URL(address)
  const [host, port, secure] = [hostOf(url), portOf(url), url.protocol === 'https:']
  const socket = secure
    ? connectSecurely({ host, port, servername: isIP(host) ? '' : host })
    : connect({ host, port })
  try {
    await once(socket, secure ? 'secureConnect' : 'connect', {
      signal: AbortSignal.timeout(CONNECT_MS),
    })
  } finally {
    socket.destroy()
  }
}
