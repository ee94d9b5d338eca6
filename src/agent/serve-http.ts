import { once } from 'node:events'
import { createServer } from 'node:http'
import { isIPv6, type AddressInfo } from 'node:net'
import type { Agent } from './create-agent.js'
import { httpHandler } from './http-handler.js'

export interface ServeHttpOptions {
  /** Default: 9000. With 0, the system picks a free one. */
  port?: number
  /** Default: 127.0.0.1. */
  host?: string
}

export interface AgentServer {
  /** The address to give the gateway. Any path under it works too. */
  readonly url: string
  /** Stops listening, and aborts the agent's runs that are under way. */
  close(this: void): Promise<void>
}

/** Longer than the idle limits of common load balancers, so that their side closes first. */
const KEEP_ALIVE_MS = 75_000

/** Serves an agent over HTTP, on loopback unless `host` says otherwise. */
export async function serveHttp(
  agent: Agent,
  { port = 9000, host }: ServeHttpOptions = {},
): Promise<AgentServer> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, httpHandler(agent))
  // To Node an empty host, as from an unset variable, means every interface.
  await once(server.listen({ port, host: host || '127.0.0.1' }), 'listening')
  const { address, port: bound } = server.address() as AddressInfo
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
        agent['~dispatcher'].abandonAll('The agent is stopping.')
      }),
  }
}
