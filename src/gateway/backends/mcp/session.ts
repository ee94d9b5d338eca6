import { Client, type Tool, type Transport } from '@modelcontextprotocol/client'
import { version } from '../../package-version.js'
import type { BackendHost } from '../backend.js'
import type { Result } from '../foreign/service.js'
import type { Call } from './call.js'

/** For every request but a tool's call, which has only its run's timeout. */
const REQUEST_MS = 15_000

/** A way to a server: a child's pipes, or HTTP. */
export interface Link {
  /** The open session, or else the next. Rejects with the reason that there is none. */
  session(): Promise<McpSession>
  carry(call: Call, session: McpSession): Promise<Result>
  /** Hears that a session has failed a request, and may be of no more use. */
  doubt?(session: McpSession): void
  close(): Promise<void>
}

/** One connection of the SDK's client, and the calls that are on it. */
export class McpSession {
  readonly client: Client
  readonly calls = new Set<Call>()
  readonly #host: BackendHost

  /** `caller` gives the call on whose stream the present message came, if the link can tell. */
  constructor(host: BackendHost, caller?: () => Call | undefined) {
    this.#host = host
    this.client = new Client(
      { name: 'paperclip', version },
      {
        capabilities: { elicitation: { form: {} } },
        versionNegotiation: { mode: 'auto' },
        listMaxPages: 1_000,
        listChanged: { tools: { autoRefresh: false, onChanged: () => host.changed?.() } },
        logger: host.log,
      },
    )
    this.client.onerror = ({ message }) => host.log.debug({ cause: message }, 'MCP client error')
    this.client.setRequestHandler('elicitation/create', ({ params }) =>
      (caller?.() ?? this.#onlyCall()).ask(params),
    )
  }

  /** Speaks the newest revision that the server does. `legacy` skips asking it for 2026-07-28. */
  connect(transport: Transport, legacy = false): Promise<void> {
    const prior = legacy ? ({ kind: 'legacy' } as const) : undefined
    return this.client.connect(transport, { timeout: REQUEST_MS, prior })
  }

  async tools(): Promise<Tool[]> {
    const options = { cacheMode: 'bypass', timeout: REQUEST_MS } as const
    return (await this.client.listTools(undefined, options)).tools
  }

  async carry(call: Call): Promise<Result> {
    this.calls.add(call)
    try {
      return await call.make(this.client)
    } finally {
      // A question may have crossed the cancel. It arrives before the answer to a ping does.
      if (call.signal.aborted && this.client.getProtocolEra() === 'legacy') {
        void this.client
          .ping({ timeout: REQUEST_MS })
          .catch(() => {})
          .then(() => this.calls.delete(call))
      } else this.calls.delete(call)
    }
  }

  /** Before 2026-07-28 a question does not name its call, and a guess could ask the wrong user. */
  #onlyCall(): Call {
    const [call, other] = this.calls
    if (call && !other) return call
    const message = `a question was refused: it does not say which of ${this.calls.size} calls it is for`
    this.#host.log.warn(call ? `${message}. Set max_concurrent: 1 for this agent` : message)
    throw new Error(message)
  }
}
