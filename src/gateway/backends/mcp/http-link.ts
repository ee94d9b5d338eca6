/** A server at a URL, over Streamable HTTP. It is connected to again whenever that is needed. */
import { SdkHttpError } from '@modelcontextprotocol/client'
import { AsyncLocalStorage } from 'node:async_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../protocol/failures.js'
import type { BackendHost } from '../backend.js'
import { within } from '../../within.js'
import { HttpCalls } from '../foreign/http-calls.js'
import { Lost, type Result } from '../foreign/service.js'
import type { Call } from './call.js'
import { HttpTransport } from './http-transport.js'
import { McpSession, type Link } from './session.js'

const GOODBYE_MS = 1_000
const PING_MS = 5_000
/** The pause before listening again for changes to the tools. */
const RELISTEN_MS = 1_000

export class HttpLink implements Link {
  readonly #host: BackendHost
  readonly #http: HttpCalls
  readonly #newTransport: () => HttpTransport
  /** The call that a request, or a message on its stream, belongs to. */
  readonly #call = new AsyncLocalStorage<Call | undefined>()
  /** Each session that is not yet closed. One that was given up stays until its calls have ended. */
  readonly #open = new Map<McpSession, { transport: HttpTransport; users: number }>()
  #current?: { session: McpSession; connected: Promise<void> }
  #closed = false

  constructor(url: string, headers: Record<string, string> | undefined, host: BackendHost) {
    const http = new HttpCalls(host.maxMessageBytes)
    this.#host = host
    this.#http = http
    this.#newTransport = () =>
      new HttpTransport({ url, headers, http, host, call: () => this.#call.getStore() })
  }

  async session(): Promise<McpSession> {
    if (this.#closed) throw new Error('the gateway is stopping')
    if (!this.#current) {
      const session = new McpSession(this.#host, () => this.#call.getStore())
      // The streams that connecting opens are no call's, whichever call led here.
      const connected = this.#call.run(undefined, () => this.#connect(session))
      this.#current = { session, connected }
    }
    const { session, connected } = this.#current
    await connected
    return session
  }

  async carry(call: Call, session: McpSession): Promise<Result> {
    const entry = this.#open.get(session)
    if (!entry) throw new Lost({ how: 'unsent', what: 'has ended its session' })
    entry.users++
    try {
      return await this.#call.run(call, () => session.carry(call))
    } catch (error) {
      if (!(error instanceof Lost)) throw error
      const { how, status, cause } = error.closure
      if (status === 400 && entry.transport.sessionId && (await isForgotten(session))) {
        this.doubt(session)
        throw new Lost({ how: 'unsent', what: 'has ended its session', cause })
      }
      if (how === 'unsent') this.doubt(session)
      throw error
    } finally {
      if (--entry.users === 0 && this.#current?.session !== session) void this.#end(session)
    }
  }

  doubt(session: McpSession): void {
    if (this.#current?.session === session) this.#current = undefined
    if (this.#open.get(session)?.users === 0) void this.#end(session)
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#open.keys()].map((session) => this.#end(session)))
    await this.#http.close()
    this.#call.disable()
  }

  async #connect(session: McpSession): Promise<void> {
    const transport = this.#newTransport()
    this.#open.set(session, { transport, users: 0 })
    try {
      await session.connect(transport)
    } catch (error) {
      this.doubt(session)
      // The SDK wraps what befell its first request.
      throw error instanceof Error && error.cause instanceof Lost ? error.cause : error
    }
    void session.client.autoOpenedSubscription?.closed.then(async () => {
      await sleep(RELISTEN_MS, undefined, { ref: false })
      if (this.#closed || this.#current?.session !== session) return
      this.doubt(session)
      this.#host.changed?.()
    })
  }

  async #end(session: McpSession): Promise<void> {
    const transport = this.#open.get(session)?.transport
    if (!transport) return
    this.#open.delete(session)
    await within(GOODBYE_MS, transport.terminateSession()).catch((error: unknown) =>
      this.#host.log.info({ cause: messageOf(error) }, 'the MCP server did not end its session'),
    )
    await transport.close()
  }
}

/**
 * 404 is the specification's word for a forgotten session, but many servers say 400, as they do of
 * a bad call. A ping tells the two apart.
 */
const isForgotten = ({ client }: McpSession): Promise<boolean> =>
  client.ping({ timeout: PING_MS }).then(
    () => false,
    (error: unknown) => error instanceof SdkHttpError && [400, 404].includes(error.status),
  )
