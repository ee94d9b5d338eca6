/** Keeps other sites' pages, and the network, away from a gateway that has not invited them. */
import type { IncomingMessage, ServerResponse } from 'node:http'
import { refusal } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { Config } from '../../config/schema.js'
import { isLoopback } from './addresses.js'

const FORWARDING = [
  'forwarded',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-proto',
  'x-real-ip',
]

/** Without `auth`, only a caller on this machine that names this machine is served. */
export function requireLocal({ headers }: IncomingMessage): void {
  const advice = 'Configure auth, or write "auth: none" to let anyone in.'
  if (!isLoopback((headers.host ?? '').replace(/:\d*$/, ''))) {
    throw refusal('forbidden', `Without auth, the gateway answers only as localhost. ${advice}`)
  }
  if (FORWARDING.some((name) => name in headers)) {
    throw refusal('forbidden', `Without auth, the gateway refuses forwarded requests. ${advice}`)
  }
}

/** Refuses a foreign origin, and lets a listed one read the response. */
export function checkOrigin(
  { headers }: IncomingMessage,
  response: ServerResponse,
  server: Config['server'],
): void {
  const { origin, host } = headers
  if (origin === undefined) return
  if (server.cors.includes(origin)) {
    response.setHeader('access-control-allow-origin', origin)
    response.setHeader('access-control-allow-credentials', 'true')
    response.setHeader('access-control-expose-headers', 'location, retry-after')
    response.appendHeader('vary', 'origin')
    return
  }
  if (server.public_url !== undefined && origin === new URL(server.public_url).origin) return
  // The browser's word comes first: no page can forge it, while Host has no scheme and a proxy may
  // rewrite it.
  const site = headers['sec-fetch-site']
  if (site ? site === 'same-origin' : origin.replace(/^https?:\/\//, '') === host) return
  const message = `Pages from ${clip(origin)} may not call this gateway. Add it to server.cors.`
  throw refusal('forbidden', message)
}

export function answerPreflight({ headers }: IncomingMessage, response: ServerResponse): void {
  response
    .writeHead(204, {
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': headers['access-control-request-headers'] ?? 'content-type',
      'access-control-max-age': '7200',
    })
    .end()
}
