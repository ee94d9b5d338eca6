import { createHmac, timingSafeEqual } from 'node:crypto'
import { decodeJwt, decodeProtectedHeader } from 'jose'
import { failure } from '../protocol/failures.js'
import type { Failure, JsonObject } from '../protocol/messages.js'

/** Far more than a gateway's token takes, and little enough to parse whatever it holds. */
const MAX_TOKEN_LENGTH = 16 * 1024

/** Why `token` does not grant every claim of `scope`, if it does not. Never quotes the token. */
export function refuseToken(
  token: unknown,
  secret: string,
  scope: JsonObject,
): Failure | undefined {
  const refuse = (problem: string) => failure('unauthorized', `The scope token ${problem}`)
  if (typeof token !== 'string') return refuse('is missing. Call this agent through its gateway.')
  const claims = verify(token, secret)
  if (!claims) {
    return refuse("is not signed with this agent's scope_secret. Give the gateway the same one.")
  }
  if (typeof claims.exp !== 'number' || claims.exp * 1000 <= Date.now()) {
    return refuse("has expired. Check the agent's clock and the gateway's.")
  }
  const other = Object.keys(scope).find((name) => claims[name] !== scope[name])
  return other === undefined ? undefined : refuse(`is for another ${other}.`)
}

/** When the token's run was created, unverified. It tells apart the runs that have had one id. */
export function createdAtOf(token: unknown): number | undefined {
  if (typeof token !== 'string' || token.length > MAX_TOKEN_LENGTH) return undefined
  try {
    const { created_at } = decodeJwt(token)
    return typeof created_at === 'number' ? created_at : undefined
  } catch {
    return undefined
  }
}

// jose verifies through the thread pool, which would let a cancel overtake its request.
function verify(token: string, secret: string): JsonObject | undefined {
  const dot = token.lastIndexOf('.')
  const given = Buffer.from(token.slice(dot + 1))
  const signature = createHmac('sha256', secret).update(token.slice(0, dot)).digest('base64url')
  if (given.length !== signature.length || !timingSafeEqual(given, Buffer.from(signature))) return
  try {
    return decodeProtectedHeader(token).alg === 'HS256' ? decodeJwt(token) : undefined
  } catch {
    return undefined
  }
}
