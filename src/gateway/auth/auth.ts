/** Establishes who is calling, for every edge. What they may then do is the run service's to say. */
import type { IncomingMessage } from 'node:http'
import { refusal } from '../../protocol/failures.js'
import type { Config } from '../config/schema.js'
import { OutgoingHttp } from '../outgoing-http/index.js'
import { LOCAL, type Caller } from '../runs/caller.js'
import type { RunService } from '../runs/service/service.js'
import { ADMIN_SCOPE, callerOf, type Claims } from './claims.js'
import { bearerOf, cookieOf, isSameSecret, type Credentials } from './credentials.js'
import { forwardedLogin } from './forward.js'
import { jwtVerifier } from './jwt.js'

type Found = Claims | null | undefined | void

/** An app's own login. Gives the user's claims, or nothing for a 401. */
export type Authenticate = (request: IncomingMessage) => Found | Promise<Found>

interface Login {
  claims(credentials: Credentials): unknown
  /** Where the claims hold the scopes, if not in `scope`. */
  scopeClaim?: string
  close?(): Promise<void>
}

export interface Auth {
  /** Users sign in. Otherwise everyone is the user `local`. */
  readonly on: boolean
  /** Nothing was said about auth, so only this machine may be served. */
  readonly localOnly: boolean
  /** Rejects with `unauthorized`, or with `overloaded` if the login cannot be checked. */
  identify(credentials: Credentials): Promise<Caller>
  /** Rejects unless the credentials may read the metrics. */
  requireOperator(credentials: Credentials): Promise<void>
  close(): Promise<void>
}

export function createAuth(
  { auth, server }: Config,
  service: Pick<RunService, 'identify'>,
  authenticate?: Authenticate,
): Auth {
  const settings = auth === 'none' ? undefined : auth
  const login = loginOf(settings, authenticate)
  const names = {
    shared: settings?.claims ?? [],
    scope: login?.scopeClaim,
    tenant: settings?.tenant_claim,
  }

  async function identify(credentials: Credentials): Promise<Caller> {
    const bearer = bearerOf(credentials)
    const agent = bearer && (await service.identify(bearer))
    if (agent) return agent
    if (!login) return LOCAL
    return callerOf(await login.claims(credentials), names)
  }

  return {
    on: login !== undefined,
    localOnly: !login && auth === undefined,
    identify,
    async requireOperator(credentials) {
      const { metrics_token } = server
      if (metrics_token && isSameSecret(bearerOf(credentials) ?? '', metrics_token)) return
      if ((await identify(credentials)).admin) return
      throw refusal('forbidden', `This needs server.metrics_token or the scope ${ADMIN_SCOPE}.`)
    },
    close: async () => login?.close?.(),
  }
}

function loginOf(
  settings: Exclude<Config['auth'], 'none'>,
  authenticate?: Authenticate,
): Login | undefined {
  if (authenticate) return { claims: ({ request }) => request && authenticate(request) }
  if (settings?.forward_url) return forwardedLogin(settings.forward_url)
  if (!settings?.jwt) return undefined

  const { jwt, cookie } = settings
  const http = new OutgoingHttp()
  const verify = jwtVerifier(jwt, http)
  return {
    scopeClaim: jwt.scope_claim,
    close: () => http.close(),
    claims(credentials) {
      const token = bearerOf(credentials) ?? (cookie && cookieOf(credentials, cookie))
      if (token) return verify(token)
      const places = `"Authorization: Bearer <jwt>"${cookie ? ` or the cookie ${cookie}` : ''}`
      throw refusal('unauthorized', `You are not signed in. Send a token in ${places}.`)
    },
  }
}
