/** Everything that goes through Microsoft's SDK: checking a request, and posting to a thread. */
import { setTimeout as sleep } from 'node:timers/promises'
import { App } from '@microsoft/teams.apps'
import { messageOf } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { Log } from '../../log.js'
import type { Thread } from './activity.js'
import type { TeamsSettings } from './settings.js'

const TIMEOUT_MS = 15_000
const FIRST_WAIT_MS = 500
const LONGEST_WAIT_MS = 30_000
const LONGEST_RETRY_AFTER_MS = 600_000

interface HttpError {
  config?: { url?: string }
  response?: { status: number; headers: Record<string, string | undefined>; data?: unknown }
}

export class Bot {
  readonly #settings: TeamsSettings
  readonly #log: Log
  readonly #app: App
  #token?: { value: string; until: number }

  private constructor(settings: TeamsSettings, log: Log) {
    const { login_url, keys_url, issuer, token_scope } = settings.endpoints
    this.#settings = settings
    this.#log = log
    this.#app = new App({
      clientId: settings.app_id,
      tenantId: settings.tenant_id,
      // Left out, these two would be read from the environment.
      clientSecret: '',
      dangerouslyAllowUnauthenticatedRequests: false,
      token: () => this.#accessToken(),
      cloud: {
        loginEndpoint: login_url,
        loginTenant: settings.tenant_id,
        botScope: token_scope,
        // The SDK reads the keys from here, and no metadata.
        openIdMetadataUrl: keys_url,
        tokenIssuer: issuer,
        tokenServiceUrl: '',
        graphScope: '',
      },
      client: { timeout: TIMEOUT_MS },
      httpServerAdapter: { registerRoute() {} },
      logger: sdkLogger(log),
    })
    // The SDK only verifies. What a message leads to is the webhook's to say.
    this.#app.server.onRequest = () => Promise.resolve({ status: 200 })
  }

  static async open(settings: TeamsSettings, log: Log): Promise<Bot> {
    const bot = new Bot(settings, log)
    await bot.#app.initialize()
    return bot
  }

  /** Whether Microsoft signed this token for this bot and for the activity's `serviceUrl`. */
  async verifies(authorization: string, body: object): Promise<boolean> {
    const { status } = await this.#app.server.handleRequest({ headers: { authorization }, body })
    return status === 200
  }

  /** Posts in order. What may pass is tried again until `signal` aborts. */
  async post(thread: Thread, messages: readonly string[], signal: AbortSignal): Promise<void> {
    const url = `${thread.service_url}/v3/conversations/${encodeURIComponent(thread.conversation)}/activities`
    const fields = {
      type: 'message',
      textFormat: 'markdown',
      from: { id: thread.bot },
      conversation: { id: thread.conversation },
      replyToId: thread.activity,
    }
    for (const text of messages) await this.#deliver(url, { ...fields, text }, signal)
  }

  async #deliver(url: string, activity: object, signal: AbortSignal): Promise<void> {
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      try {
        return void (await this.#app.api.http.post(url, activity, { signal, maxRedirects: 0 }))
      } catch (error) {
        const { response, config } = error as HttpError
        const cause = response
          ? `${config?.url} answered ${response.status}: ${clip(JSON.stringify(response.data ?? ''), 300)}`
          : messageOf(error)
        const refused = response && config?.url === url && !mayPass(response.status)
        if (refused || signal.aborted) throw new Error(cause, { cause: error })
        if (response?.status === 401) this.#token = undefined
        this.#log.warn({ cause }, 'Teams reply delayed')
        const asked = Number(response?.headers['retry-after']) * 1000 || 0
        const ms = Math.min(asked, LONGEST_RETRY_AFTER_MS) + wait * (0.5 + Math.random() / 2)
        await sleep(ms, undefined, { signal, ref: false }).catch(() => {
          throw new Error(cause)
        })
      }
    }
  }

  /** The SDK's own way asks the public cloud about any login address that it does not know. */
  async #accessToken(): Promise<string> {
    if (this.#token && Date.now() < this.#token.until) return this.#token.value
    const { app_id, tenant_id, client_secret, endpoints } = this.#settings
    const { data } = await this.#app.client.post<{ access_token: string; expires_in: number }>(
      `${endpoints.login_url}/${tenant_id}/oauth2/v2.0/token`,
      new URLSearchParams({
        grant_type: 'client_credentials',
        client_id: app_id,
        client_secret,
        scope: endpoints.token_scope,
      }),
      { maxRedirects: 0 },
    )
    this.#token = { value: data.access_token, until: Date.now() + (data.expires_in * 1000) / 2 }
    return data.access_token
  }
}

const mayPass = (status: number): boolean => status >= 500 || [401, 408, 412, 429].includes(status)

/** Keeps why a token was refused. The lower levels hold users' messages. */
function sdkLogger(log: Log): App['log'] {
  const drop = (): void => {}
  const warn = (...parts: unknown[]): void =>
    log.warn({ cause: clip(parts.map(messageOf).join(' '), 300) }, 'Teams SDK')
  const logger: App['log'] = {
    error: warn,
    warn,
    info: drop,
    debug: drop,
    trace: drop,
    log: drop,
    child: () => logger,
  }
  return logger
}
