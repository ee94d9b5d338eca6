import { once } from 'node:events'
import { createServer, type RequestListener, type Server } from 'node:http'
import { messageOf } from '../../../protocol/failures.js'
import { StartupError } from '../../startup-error.js'
import { isLoopback } from './addresses.js'

/** Longer than the 60 s for which load balancers commonly keep an idle connection. */
const KEEP_ALIVE_MS = 72_000

/** A file may take hours to arrive, so the routes limit the time of a body themselves. */
const TIMEOUTS = { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: KEEP_ALIVE_MS }

const ADVICE: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop what has it, or choose another with --port or server.port',
  EACCES: 'this user may not bind the port. Choose one above 1023',
  EADDRNOTAVAIL: 'the address is not one of this machine. Check --host or server.host',
}

export async function listen(
  { host, port, localOnly }: { host: string; port: number; localOnly: boolean },
  handler?: RequestListener,
): Promise<Server> {
  if (localOnly && !isLoopback(host)) {
    throw new StartupError(
      `Without auth, the gateway listens only on loopback, not on ${host}. Configure auth, or write "auth: none" to let anyone in.`,
    )
  }
  const server = createServer(TIMEOUTS, handler)
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening')
  } catch (cause) {
    const why = ADVICE[(cause as NodeJS.ErrnoException).code!] ?? messageOf(cause)
    throw new StartupError(`The gateway cannot listen on ${host}:${port}: ${why}.`, { cause })
  }
  return server
}
