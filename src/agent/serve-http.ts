import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import { isIPv6, type AddressInfo } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import type { Agent } from './create-agent.js'
import { closableHandler } from './http-handler.js'
import { until } from './until.js'

export interface ServeHttpOptions {
  /** Default: 9000. With 0, the system picks a free one. */
  port?: number
  /** Default: 127.0.0.1. */
  host?: string
}

export interface AgentServer {
  /** The address to give the gateway. Any path under it works too. */
  readonly url: string
  /**
   * Takes no new work, gives the runs under way `grace_ms` to finish, and then closes. A durable run
   * finishes only its running steps, and is then parked, to wake in another process.
   */
  close(this: void, options: { grace_ms?: number }): Promise<void>
  /** Aborts the agent's runs that are under way, and stops listening. */
  close(this: void): Promise<void>
}

/** Longer than the idle limits of common load balancers, so that their side closes first. */
const KEEP_ALIVE_MS = 75_000
/** A gateway tries to reattach within a second of a break, and learns then that the work stopped. */
const FAREWELL_MS = 2_000

/** Serves an agent over HTTP, on loopback unless `host` says otherwise. */
export async function serveHttp(
  agent: Agent,
  { port = 9000, host }: ServeHttpOptions = {},
): Promise<AgentServer> {
  const dispatcher = agent['~dispatcher']
  let closing = false
  const handle = closableHandler(agent, () => closing)
  const replies = new Set<ServerResponse>()
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (req, res) => {
    replies.add(res.on('close', () => replies.delete(res)))
    handle(req, res)
  })
  // To Node an empty host, as from an unset variable, means every interface.
  await once(server.listen({ port, host: host || '127.0.0.1' }), 'listening')
  const { address, port: bound } = server.address() as AddressInfo

  // As a listener, it is passed something else, such as a signal's name.
  async function close(options?: { grace_ms?: number }): Promise<void> {
    const grace_ms = options?.grace_ms ?? 0
    if (typeof grace_ms !== 'number' || !(grace_ms >= 0)) {
      throw new TypeError('options/grace_ms must be a number of milliseconds, from 0.')
    }
    closing = true
    const keys = dispatcher.unfinished()
    // Those that only wait park within a turn, whatever the grace.
    if (dispatcher.windDown().length > 0) await setImmediate()
    const finished = () => !keys.some((key) => dispatcher.isUnfinished(key))
    if (grace_ms > 0) await until(finished, grace_ms)
    dispatcher.interrupt(keys, 'The agent is stopping.')
    const told = () => !dispatcher.awaitsGateway && ![...replies].some((res) => res.writableEnded)
    if (!told()) await until(told, FAREWELL_MS)
    dispatcher.stopAwaitingGateway()
    await new Promise((resolve) => server.close(resolve).closeAllConnections())
  }

  return { url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound}`, close }
}
